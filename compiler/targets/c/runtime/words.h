/* Bytes that are neighbours along the summed axis, in one word: four as they are, or two widened.
 * `vpmaddubsw` would take four on AVX2, but it saturates. */
typedef uint32_t kopt_word __attribute__((aligned(1), may_alias));
typedef int32_t kopt_vector_i32 __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));
typedef int32_t kopt_unaligned_i32 __attribute__((vector_size(KOPT_VECTOR_BYTES), aligned(1), may_alias));
enum { KOPT_CHAIN_words = KOPT_VECTOR_BYTES == 64 ? 128 : 256 };

#if defined(__AVX512VNNI__) || (defined(__AVXVNNI__) && KOPT_VECTOR_BYTES == 32)
enum { KOPT_WORD_TERMS = 4, KOPT_FIRST_IS_UNSIGNED = 1 };
#elif defined(__ARM_FEATURE_DOTPROD)
enum { KOPT_WORD_TERMS = 4, KOPT_FIRST_IS_UNSIGNED = 0 };
#else
enum { KOPT_WORD_TERMS = 2, KOPT_FIRST_IS_UNSIGNED = 0 };
#endif

KOPT_INLINE kopt_vector_i32 kopt_add_words(kopt_vector_i32 sum, uint32_t word, kopt_vector_i32 b) {
  const kopt_vector_i32 a = (int32_t)word + (kopt_vector_i32){0};
#if defined(__AVX512VNNI__)
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#elif defined(__AVXVNNI__) && KOPT_VECTOR_BYTES == 32
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#elif defined(__ARM_FEATURE_DOTPROD)
  __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
#elif defined(__AVX512BW__) || (defined(__AVX2__) && KOPT_VECTOR_BYTES == 32)
  kopt_vector_i32 pairs;
  __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sum), "=&v"(pairs) : "v"(a), "v"(b));
#else
  typedef uint32_t bits __attribute__((vector_size(KOPT_VECTOR_BYTES)));
  sum += ((kopt_vector_i32)((bits)a << 16) >> 16) * ((kopt_vector_i32)((bits)b << 16) >> 16) + (a >> 16) * (b >> 16);
#endif
  return sum;
}
#define KOPT_ADD_PRODUCT_words(sum, a, b) ((sum) = kopt_add_words(sum, a, b))
