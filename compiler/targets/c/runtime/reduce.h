/* The last argument merges a term into `so_far_`, for each i below n. Four vectors of partial results
 * hide its latency. `ahead` runs once for each such step, to prefetch. */
#define KOPT_REDUCE(type, result, identity, merge, i, n, ahead, ...)                              \
  do {                                                                                            \
    enum { WIDTH = KOPT_VECTOR_BYTES / sizeof(type), LANES = 4 * WIDTH };                         \
    type lanes_[4][WIDTH], rest_[WIDTH], sum_ = (identity);                                       \
    const uint64_t n_ = (uint64_t)(n);                                                            \
    int64_t at_ = 0;                                                                              \
    KOPT_SIMD for (int l_ = 0; l_ < WIDTH; l_++) rest_[l_] = (identity);                          \
    if (n_ >= LANES) {                                                                            \
      KOPT_UNROLL for (int v_ = 0; v_ < 4; v_++)                                                  \
        KOPT_SIMD for (int l_ = 0; l_ < WIDTH; l_++) lanes_[v_][l_] = (identity);                 \
      for (uint64_t s_ = n_ / LANES; s_; s_--) {                                                  \
        ahead;                                                                                    \
        KOPT_UNROLL for (int v_ = 0; v_ < 4; v_++, at_ += WIDTH)                                  \
          KOPT_STEP(lanes_[v_], i, __VA_ARGS__);                                                  \
      }                                                                                           \
      KOPT_SIMD for (int l_ = 0; l_ < WIDTH; l_++)                                                \
        rest_[l_] = merge(merge(lanes_[0][l_], lanes_[1][l_]),                                    \
                          merge(lanes_[2][l_], lanes_[3][l_]));                                   \
    }                                                                                             \
    if (n_ >= WIDTH) {                                                                            \
      _Pragma("GCC unroll 1") for (uint64_t s_ = n_ % LANES / WIDTH; s_; s_--, at_ += WIDTH)      \
        KOPT_STEP(rest_, i, __VA_ARGS__);                                                         \
      KOPT_UNROLL for (int half_ = WIDTH / 2; half_; half_ /= 2)                                  \
        KOPT_SIMD for (int l_ = 0; l_ < half_; l_++)                                              \
          rest_[l_] = merge(rest_[l_], rest_[l_ + half_]);                                        \
      sum_ = rest_[0];                                                                            \
    }                                                                                             \
    _Pragma("GCC unroll 1") for (uint64_t s_ = n_ % WIDTH; s_; s_--, at_++) {                     \
      const int64_t i = at_;                                                                      \
      const type so_far_ = sum_;                                                                  \
      sum_ = ({ __VA_ARGS__; });                                                                  \
    }                                                                                             \
    result = merge(result, sum_);                                                                 \
  } while (0)
#define KOPT_STEP(lanes, i, ...)                                                                  \
  KOPT_SIMD for (int64_t l_ = 0; l_ < WIDTH; l_++) {                                              \
    const int64_t i = at_ + l_;                                                                   \
    const __typeof__(lanes[0]) so_far_ = lanes[l_];                                               \
    lanes[l_] = ({ __VA_ARGS__; });                                                               \
  }

/* Several such for each i below n, over some `loops`. The totals of a strip stay in registers, as
 * KOPT_TOTAL(0) and so on, and `scalars` are defined once for all of it. `results` and `identities`
 * are lists in parentheses. If the terms may be computed `again`, a last vector ends at n. */
#define KOPT_REDUCE_DOWN(type, results, identities, i, n, again, ...)                             \
  do {                                                                                            \
    type *const results_[] = {KOPT_LIST results};                                                 \
    const type starts_[] = {KOPT_LIST identities};                                                \
    enum { WIDTH = KOPT_VECTOR_BYTES / sizeof(type), COUNT = sizeof starts_ / sizeof(type) };     \
    const int64_t n_ = (n), end_ = again && n_ >= WIDTH ? n_ : n_ - n_ % WIDTH;                   \
    int64_t first_ = 0;                                                                           \
    for (; first_ + (again ? 2 : 3) * WIDTH < end_; first_ += 4 * WIDTH)                          \
      KOPT_STRIP(4, WIDTH, type, i, __VA_ARGS__);                                                 \
    if (__builtin_constant_p(n_) && first_ + 2 * WIDTH == end_)                                   \
      KOPT_STRIP(2, WIDTH, type, i, __VA_ARGS__);                                                 \
    else for (; first_ < end_; first_ += WIDTH) KOPT_STRIP(1, WIDTH, type, i, __VA_ARGS__);       \
    if (end_ < n_) KOPT_STRIP(1, (n_ % WIDTH), type, i, __VA_ARGS__);                             \
  } while (0)
#define KOPT_STRIP(vectors, width, type, i, loops, scalars, ...)                                  \
  do {                                                                                            \
    type lanes_[COUNT][vectors][WIDTH];                                                           \
    KOPT_UNROLL for (int c_ = 0; c_ < COUNT; c_++)                                                \
      KOPT_UNROLL for (int v_ = 0; v_ < vectors; v_++)                                            \
        KOPT_SIMD for (int l_ = 0; l_ < WIDTH; l_++) lanes_[c_][v_][l_] = starts_[c_];            \
    loops {                                                                                       \
      scalars;                                                                                    \
      KOPT_UNROLL for (int v_ = 0; v_ < vectors; v_++) {                                          \
        const int64_t at_ = kopt_min(first_ + v_ * WIDTH, n_ - width);                            \
        KOPT_SIMD for (int64_t l_ = 0; l_ < width; l_++) {                                        \
          const int64_t i = at_ + l_;                                                             \
          __VA_ARGS__;                                                                            \
        }                                                                                         \
      }                                                                                           \
    }                                                                                             \
    KOPT_UNROLL for (int c_ = 0; c_ < COUNT; c_++)                                                \
      KOPT_UNROLL for (int v_ = 0; v_ < vectors; v_++) {                                          \
        /* gcc splits a memcpy of 32 bytes, and then keeps the totals in memory. */               \
        typedef type all_ __attribute__((vector_size(KOPT_VECTOR_BYTES), aligned(1), may_alias)); \
        type *const to_ = results_[c_] + kopt_min(first_ + v_ * WIDTH, n_ - width);               \
        if (width == WIDTH) *(all_ *)to_ = *(all_ *)lanes_[c_][v_];                               \
        else memcpy(to_, lanes_[c_][v_], width * sizeof(type));                                   \
      }                                                                                           \
  } while (0)
#define KOPT_TOTAL(number) lanes_[number][v_][l_]
#define KOPT_LIST(...) __VA_ARGS__

/* The same for `m` rows, where the term j of the row r lies as the term j - 1 of the next row does.
 * A block of rows shares those loads. `row` is an lvalue of r and i, and j has few and known values. */
#define KOPT_REDUCE_SLIDING(type, row, identity, r, m, i, n, ...)                                 \
  enum { WIDEST = KOPT_VECTOR_BYTES / sizeof(type) };                                             \
  if ((m) >= 8 && (n) >= WIDEST) KOPT_SLIDE(8, WIDEST, type, row, identity, r, m, i, n, __VA_ARGS__) \
  else if (WIDEST > 8 && (n) >= 8) KOPT_SLIDE(4, 8, type, row, identity, r, m, i, n, __VA_ARGS__) \
  else KOPT_SLIDE(4, 4, type, row, identity, r, m, i, n, __VA_ARGS__)
#define KOPT_SLIDE(height, width, type, row, identity, r, m, i, n, j, terms, loops, ...)          \
  for (int64_t top_ = 0; top_ < (m); top_ += height)                                              \
    for (int64_t first_ = 0; first_ < (n); first_ += width) {                                     \
      enum { WIDTH = width, ROWS = height };                                                      \
      const int64_t r_ = kopt_min(top_, (m) - ROWS), at_ = kopt_min(first_, (n) - WIDTH);         \
      type lanes_[ROWS][WIDTH];                                                                   \
      KOPT_UNROLL for (int v_ = 0; v_ < ROWS; v_++)                                               \
        KOPT_SIMD for (int l_ = 0; l_ < WIDTH; l_++) lanes_[v_][l_] = (identity);                 \
      loops KOPT_SIMD for (int64_t l_ = 0; l_ < WIDTH; l_++)                                      \
        KOPT_UNROLL for (int s_ = 0; s_ < ROWS + (terms) - 1; s_++)                               \
          KOPT_UNROLL for (int v_ = 0; v_ < ROWS; v_++)                                           \
            if (0 <= s_ - v_ && s_ - v_ < (terms)) {                                              \
              const int64_t i = at_ + l_, r = r_ + v_, j = s_ - v_, slid_ = r_ + s_;              \
              const type so_far_ = lanes_[v_][l_];                                                \
              lanes_[v_][l_] = ({ __VA_ARGS__; });                                                \
            }                                                                                     \
      KOPT_UNROLL for (int v_ = 0; v_ < ROWS; v_++) {                                             \
        const int64_t i = at_, r = r_ + v_;                                                       \
        memcpy(&(row), lanes_[v_], sizeof *lanes_);                                               \
      }                                                                                           \
    }
#define KOPT_CAN_SLIDE(m, n) ((m) >= 4 && (n) >= 4)
#define KOPT_EACH(j, m) for (int64_t j = 0; j < (m); j++)
#define KOPT_ADD(a, b) ((a) + (b))
#define KOPT_MUL(a, b) ((a) * (b))

/* While a reduction goes through a row of n elements, fetch eighths `from` to `to` of another. */
#define KOPT_FETCH(tensor, row, n, start, from, to)                                               \
  kopt_fetch((uintptr_t)(tensor) + (uintptr_t)(row) * sizeof *(tensor), (n) * sizeof *(tensor),   \
             ((start) + at_) * sizeof *(tensor), LANES * sizeof *(tensor), from, to)
KOPT_INLINE void kopt_fetch(uintptr_t row, size_t bytes, size_t done, size_t step, int from, int to) {
  if (bytes > 65536) return; /* It would be evicted before it is used. */
  const uintptr_t next = row + (from * bytes + (to - from) * done) / 8;
  for (size_t line = 0; line < step * (to - from) / 8; line += 64)
    __builtin_prefetch((const void *)(next + line));
}
