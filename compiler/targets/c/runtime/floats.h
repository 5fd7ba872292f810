KOPT_INLINE $U kopt_bits_$F($T x) { $U u; memcpy(&u, &x, sizeof u); return u; }
KOPT_INLINE $T kopt_float_$F($U u) { $T x; memcpy(&x, &u, sizeof x); return x; }

/* In one comparison: gcc cannot vectorise `&` or `|` of conditions that a loop does not vary. */
KOPT_INLINE int kopt_is_positive_finite_$F($T x) { return kopt_bits_$F(x) - 1 < kopt_bits_$F(__builtin_inff()) - 1; }

/* A select that gcc cannot turn into a branch, and so join with the conditions around it. */
KOPT_INLINE $T kopt_blend_$F(int condition, $T a, $T b) {
  const $U mask = -($U)condition;
  return kopt_float_$F((kopt_bits_$F(a) & mask) | (kopt_bits_$F(b) & ~mask));
}

/* Negates x if the highest bit of `sign` is set. */
KOPT_INLINE $T kopt_flipped_$F($T x, $U sign) { return kopt_float_$F(kopt_bits_$F(x) ^ (sign & ($U)1 << ($B - 1))); }

/* The coefficients come highest first. They are Chebyshev fits, on the range that the caller uses. */
#define KOPT_POLYNOMIAL_$F(x, ...)                                                                \
  ({ static const $T all_[] = {__VA_ARGS__}; kopt_polynomial_$F(x, all_, sizeof all_ / sizeof *all_); })
KOPT_INLINE $T kopt_polynomial_$F($T x, const $T *coefficients, const int count) {
  $T sum = coefficients[0];
  KOPT_UNROLL for (int i = 1; i < count; i++) sum = KOPT_FMA_$F(sum, x, coefficients[i]);
  return sum;
}
