typedef $T kopt_vector_$F __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));
typedef $U kopt_lanes_$F __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));
#define KOPT_ADD_PRODUCT_$F(sum, a, b, j) ((sum) += (a) * ((const kopt_vector_$F *)(b))[j])
