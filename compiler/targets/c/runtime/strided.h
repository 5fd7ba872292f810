/* Copies elements that lie `step` apart into a row. Every second one is picked from whole vectors. */
KOPT_INLINE void kopt_strided_$B(int64_t length, void *target, const void *source, int64_t step) {
  typedef $U eight __attribute__((vector_size(8 * sizeof($U)), aligned(1), may_alias));
  kopt_item_$B *const to = target;
  const kopt_item_$B *const from = source;
  if (step != 2 || length < 8) {
    KOPT_SIMD for (int64_t i = 0; i < length; i++) to[i] = from[i * step];
    return;
  }
  for (int64_t at = 0; at < length; at += 8) { /* The two overlap, so as to end at the last element. */
    const int64_t i = kopt_min(at, length - 8);
    const eight low = *(const eight *)(from + 2 * i), high = *(const eight *)(from + 2 * i + 7);
    *(eight *)(to + i) = KOPT_SHUFFLE(low, high, 0, 2, 4, 6, 9, 11, 13, 15);
  }
}
