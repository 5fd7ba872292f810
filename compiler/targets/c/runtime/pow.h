/* x^y for a finite x > 0. Before its last rounding the error is below half a unit, so a power that
 * the type can hold is exact. The logarithm is 2 atanh(s), with s = f / (f + 2). */
#if $B == 32
KOPT_INLINE float kopt_positive_power_f32(float x, float y) {
  const kopt_octave at = kopt_normal_octave(x);
  const double s = at.f / (at.f + 2), z = s * s;
  const double series = KOPT_POLYNOMIAL_f64(z,
      0.34071413665191197, 0.411673658400816, 0.5770835677034892, 0.9617966734432283,
      2.885390081789993);
  return (float)kopt_wide_power_of_two(y * KOPT_FMA_f64(s, series, at.n));
}
#else
KOPT_INLINE double kopt_positive_power_f64(double x, double y) {
  const kopt_octave at = kopt_any_octave(x);
  const double inverse = 1 / (at.f + 2), s = at.f * inverse, s_low = kopt_residual(-s, at.f, at.f - 2 * s) * inverse;
  const kopt_twofold square = kopt_exact_product(s, s), cube = kopt_exact_product(square.high, s);
  const double z = square.high;
  const double series = KOPT_POLYNOMIAL_f64(z,
      0.11723178623876518, 0.11706236339491206, 0.1333480469384731, 0.1538459496251843,
      0.18181818335392802, 0.22222222221655885, 0.28571428571429364, 0.4);
  const kopt_twofold factor = kopt_ordered_sum(0x1.5555555555555p-1, KOPT_FMA_f64(z, series, 0x1.5555555555555p-55));
  const kopt_twofold cubic = kopt_exact_product(cube.high, factor.high);
  const kopt_twofold linear = kopt_ordered_sum(at.n * KOPT_LN2_HIGH, 2 * s), sum = kopt_ordered_sum(linear.high, cubic.high);
  double low = KOPT_FMA_f64(KOPT_FMA_f64(square.low, s, cube.low), factor.high, cubic.low);
  low = KOPT_FMA_f64(2 * s_low, 1 + KOPT_FMA_f64(z, z, z), KOPT_FMA_f64(cube.high, factor.low, low));
  low = KOPT_FMA_f64(at.n, KOPT_LN2_LOW, low + (linear.low + sum.low));
  const kopt_twofold exponent = kopt_exact_product(y, sum.high);
  return kopt_exp_twofold_f64((kopt_twofold){exponent.high, KOPT_FMA_f64(y, low, exponent.low)});
}
#endif

/* With C's special cases. Each condition is one comparison, since x or y is often the same throughout a loop. */
KOPT_INLINE $T kopt_pow$TAG($T x, $T y) {
  const $T size = __builtin_fabs$LIBM(x), growth = (size - 1) * y;
  const $T limit = kopt_select_$F(growth < 0, 0, growth * __builtin_inff());
  const $T usual = kopt_positive_power_$F(size, kopt_blend_$F(size == 1, 0, y));
  const $T power = kopt_blend_$F(kopt_is_positive_finite_$F(size), usual, limit);
  const $T parity = __builtin_fabs$LIBM(y) - 2 * __builtin_floor$LIBM(__builtin_fabs$LIBM(y) / 2);
  const $T result = kopt_flipped_$F(power, kopt_bits_$F(x) & kopt_bits_$F(kopt_select_$F(parity == 1, -0.0f, 0)));
  const $T root_of = kopt_select_$F(__builtin_floor$LIBM(y) == y, 0, x);
  return kopt_blend_$F(y == 0, 1, kopt_select_$F(kopt_is_positive_finite_$F(-root_of), __builtin_nanf(""), result));
}
