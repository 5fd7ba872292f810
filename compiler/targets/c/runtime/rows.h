typedef $U kopt_item_$B __attribute__((aligned(1), may_alias));

#if defined(__AVX512BW__)
/* Stores the lanes of `written`, with 0 in those that are not `read`. No other memory is touched. */
KOPT_INLINE void kopt_lanes_moved_$B(void *to, uintptr_t from, uint32_t written, uint32_t read) {
  $U __attribute__((vector_size(64))) part;
  __asm__ volatile("vmovdqu$B (%1), %0%{%2%}%{z%}" : "=v"(part) : "r"(from), "Yk"(read) : "memory");
  __asm__ volatile("vmovdqu$B %0, (%1)%{%2%}" : : "v"(part), "r"(to), "Yk"(written) : "memory");
}
KOPT_INLINE uint32_t kopt_first_lanes_$B(int64_t count) {
  return (uint32_t)((1ULL << kopt_min(512 / $B, kopt_max(0, count))) - 1);
}
#endif

/* Covers a range of no less than WIDTH, or an empty one. The barrier keeps it from becoming a call. */
#define KOPT_VECTORS(i, first, stop, ...)                                                         \
  for (int64_t at_ = (first), stop_ = (stop); at_ < stop_; at_ += WIDTH) {                        \
    const int64_t i = kopt_min(at_, stop_ - WIDTH);                                               \
    __VA_ARGS__;                                                                                  \
    __asm__ volatile("");                                                                         \
  }

/* to[i] is from[i] for i from `first` up to `stop`, and 0 for any other i below `length`. */
KOPT_INLINE void kopt_row_$B(void *to, const void *from, int64_t first, int64_t stop, int64_t length) {
  kopt_item_$B *const out = to;
#if defined(__AVX512BW__)
  for (int64_t i = 0; i < length; i += 512 / $B)
    if (first <= i && i + 512 / $B <= stop)
      memcpy(out + i, (const kopt_item_$B *)from + i, 64);
    else
      kopt_lanes_moved_$B(out + i, (uintptr_t)from + (uintptr_t)i * ($B / 8), kopt_first_lanes_$B(length - i),
                          kopt_first_lanes_$B(stop - i) & ~kopt_first_lanes_$B(first - i));
#else
  enum { WIDTH = KOPT_VECTOR_BYTES * 8 / $B };
  if (stop - first >= WIDTH) { /* Vectors overlap, so that there are no single elements. */
    KOPT_VECTORS(i, 0, kopt_max(first, first ? WIDTH : 0), memset(out + i, 0, KOPT_VECTOR_BYTES))
    KOPT_VECTORS(i, stop < length ? kopt_min(stop, length - WIDTH) : stop, length, memset(out + i, 0, KOPT_VECTOR_BYTES))
    KOPT_VECTORS(i, first, stop, memcpy(out + i, (const kopt_item_$B *)from + i, KOPT_VECTOR_BYTES))
    return;
  }
  for (int64_t i = 0; i < first; i++) out[i] = 0;
  KOPT_SIMD for (int64_t i = first; i < stop; i++) out[i] = ((const kopt_item_$B *)from)[i];
  for (int64_t i = kopt_max(first, stop); i < length; i++) out[i] = 0;
#endif
}

/* Copies rows that may be short. With masks, the rest of each costs as little as one vector. */
KOPT_INLINE void kopt_rows_$B(int64_t count, int64_t length, void *target, int64_t to_row,
                              const void *source, int64_t from_row) {
  enum { WIDTH = KOPT_VECTOR_BYTES * 8 / $B };
  const int64_t whole = length - length % WIDTH;
  for (int64_t row = 0; row < count; row++) {
    kopt_item_$B *const to = (kopt_item_$B *)target + row * to_row;
    const kopt_item_$B *const from = (const kopt_item_$B *)source + row * from_row;
    for (int64_t i = 0; i < whole; i += WIDTH) {
      memcpy(to + i, from + i, KOPT_VECTOR_BYTES);
      __asm__ volatile(""); /* Or the loop would become a call of memcpy. */
    }
#if defined(__AVX512BW__)
    const uint32_t rest = kopt_first_lanes_$B(length - whole);
    if (rest) kopt_lanes_moved_$B(to + whole, (uintptr_t)(from + whole), rest, rest);
#else
    if (whole) memcpy(to + length - WIDTH, from + length - WIDTH, KOPT_VECTOR_BYTES);
    else for (int64_t i = 0; i < length; i++) to[i] = from[i];
#endif
  }
}
