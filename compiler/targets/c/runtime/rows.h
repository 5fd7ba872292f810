typedef $U kopt_item_$B __attribute__((aligned(1), may_alias));

/* to[i] is from[i] for i from `first` up to `stop`, and 0 for any other i below `length`.
 * Nothing else of `from` is read. Masks make a short row cost as little as one vector. */
KOPT_INLINE void kopt_row_$B(void *to, const void *from, int64_t first, int64_t stop, int64_t length) {
  kopt_item_$B *const out = to;
#if defined(__AVX512BW__)
  enum { WIDTH = 512 / $B };
  typedef $U whole __attribute__((vector_size(64)));
  for (int64_t i = 0; i < length; i += WIDTH) {
    whole part;
    if (first <= i && i + WIDTH <= stop) {
      memcpy(&part, (const kopt_item_$B *)from + i, sizeof part);
      memcpy(out + i, &part, sizeof part);
      continue;
    }
    const uint64_t kept = (1ULL << kopt_min(WIDTH, length - i)) - 1;
    const uint64_t below = (1ULL << kopt_min(WIDTH, kopt_max(0, first - i))) - 1;
    const uint64_t read = ((1ULL << kopt_min(WIDTH, kopt_max(0, stop - i))) - 1) & ~below;
    __asm__ volatile("vmovdqu$B (%1), %0%{%2%}%{z%}"
                     : "=v"(part) : "r"((uintptr_t)from + i * ($B / 8)), "Yk"((uint32_t)read) : "memory");
    __asm__ volatile("vmovdqu$B %0, (%1)%{%2%}" : : "v"(part), "r"(out + i), "Yk"((uint32_t)kept) : "memory");
  }
#else
  for (int64_t i = 0; i < first; i++) out[i] = 0;
  KOPT_SIMD for (int64_t i = first; i < stop; i++) out[i] = ((const kopt_item_$B *)from)[i];
  for (int64_t i = kopt_max(first, stop); i < length; i++) out[i] = 0;
#endif
}
