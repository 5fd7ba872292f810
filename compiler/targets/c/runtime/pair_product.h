/* Two bf16 that are neighbours along the summed axis, the first in the low half. */
typedef uint32_t kopt_pair __attribute__((aligned(1), may_alias));

#ifdef __AVX512BF16__
#define KOPT_ADD_PRODUCT_pairs(sum, a, b)                                                         \
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"((kopt_lanes_f32){0} + (a)), "v"(b))
#else
#define KOPT_ADD_PRODUCT_pairs(sum, a, b)                                                         \
  (KOPT_ADD_PRODUCT_f32(sum, kopt_float((a) << 16), (kopt_vector_f32)((kopt_lanes_f32)(b) << 16)), \
   KOPT_ADD_PRODUCT_f32(sum, kopt_float((a) & 0xffff0000), (kopt_vector_f32)((kopt_lanes_f32)(b) & 0xffff0000)))
#endif
enum { KOPT_CHAIN_pairs = 128 };
