/* Two bf16 that are neighbours along the summed axis, the first in the low half. */
typedef uint32_t kopt_pair __attribute__((aligned(1), may_alias));

#ifdef __AVX512BF16__
#define KOPT_ADD_PRODUCT_pairs(sum, a, b, j)                                                      \
  __asm__("vdpbf16ps %2, %1, %0"                                                                  \
          : "+v"(sum)                                                                             \
          : "v"((kopt_lanes_f32){0} + (a)), "v"(((const kopt_lanes_f32 *)(b))[j]))
#else
#define KOPT_ADD_PRODUCT_pairs(sum, a, b, j)                                                      \
  ((sum) = (sum) + kopt_float((a) << 16) * (kopt_vector_f32)(((const kopt_lanes_f32 *)(b))[j] << 16) + \
           kopt_float((a) & 0xffff0000) * (kopt_vector_f32)(((const kopt_lanes_f32 *)(b))[j] & 0xffff0000))
#endif
