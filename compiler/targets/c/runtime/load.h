KOPT_INLINE $W kopt_element_$F($T x) { return $WIDENED; }

/* As many elements as make a vector of the type that they are summed in. */
KOPT_INLINE kopt_vector_$V kopt_load_$F(const $T *from) {
  kopt_vector_$V wide;
#if $B != 16
  memcpy(&wide, from, sizeof wide);
#elif defined(__AVX2__) && defined(__F16C__)
  typedef struct { $T all[KOPT_VECTOR_BYTES / 4]; } __attribute__((may_alias)) narrow;
  __asm__("$INSTRUCTIONS" : "=v"(wide) : "m"(*(const narrow *)from));
#elif defined(__aarch64__)
  uint16_t narrow __attribute__((vector_size(8)));
  memcpy(&narrow, from, sizeof narrow);
  __asm__("$NEON_INSTRUCTION" : "=w"(wide) : "w"(narrow));
#else
  float each[KOPT_VECTOR_BYTES / 4];
  KOPT_SIMD for (int l = 0; l < KOPT_VECTOR_BYTES / 4; l++) each[l] = kopt_element_$F(from[l]);
  memcpy(&wide, each, sizeof wide);
#endif
  return wide;
}
