/* Reduce `term` for i below n into `result`. Independent lanes hide the latency of `merge`. */
#define KOPT_REDUCE(type, result, identity, merge, i, n, ...)                                     \
  do {                                                                                            \
    enum { WIDTH = KOPT_VECTOR_BYTES / sizeof(type), LANES = 4 * WIDTH };                         \
    type lanes_[LANES], rest_[WIDTH], sum_ = (identity);                                          \
    int64_t at_ = 0;                                                                              \
    KOPT_SIMD for (int l_ = 0; l_ < WIDTH; l_++) rest_[l_] = (identity);                          \
    if ((n) >= LANES) {                                                                           \
      KOPT_SIMD for (int l_ = 0; l_ < LANES; l_++) lanes_[l_] = (identity);                       \
      for (; at_ + LANES <= (n); at_ += LANES) KOPT_STEP(lanes_, LANES, merge, i, __VA_ARGS__);   \
      KOPT_SIMD for (int l_ = 0; l_ < WIDTH; l_++)                                                \
        rest_[l_] = merge(merge(lanes_[l_], lanes_[l_ + WIDTH]),                                  \
                          merge(lanes_[l_ + 2 * WIDTH], lanes_[l_ + 3 * WIDTH]));                 \
    }                                                                                             \
    if ((n) >= WIDTH) {                                                                           \
      for (; at_ + WIDTH <= (n); at_ += WIDTH) KOPT_STEP(rest_, WIDTH, merge, i, __VA_ARGS__);    \
      KOPT_UNROLL for (int half_ = WIDTH / 2; half_; half_ /= 2)                                  \
        for (int l_ = 0; l_ < half_; l_++) rest_[l_] = merge(rest_[l_], rest_[l_ + half_]);       \
      sum_ = rest_[0];                                                                            \
    }                                                                                             \
    for (int64_t i = at_; i < (n); i++) sum_ = merge(sum_, ({ __VA_ARGS__; }));                   \
    result = merge(result, sum_);                                                                 \
  } while (0)
#define KOPT_STEP(lanes, count, merge, i, ...)                                                    \
  KOPT_SIMD for (int64_t l_ = 0; l_ < count; l_++) {                                              \
    const int64_t i = at_ + l_;                                                                   \
    lanes[l_] = merge(lanes[l_], ({ __VA_ARGS__; }));                                             \
  }
#define KOPT_ADD(a, b) ((a) + (b))
#define KOPT_MUL(a, b) ((a) * (b))
