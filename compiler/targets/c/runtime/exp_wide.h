/* 2^x in f64, for a result that is rounded to f32: to 28 bits, and only a little past that range. */
KOPT_INLINE double kopt_wide_power_of_two(double x) {
  const double within = kopt_select_f64(__builtin_fabs(x) > 200, __builtin_copysign(200, x), x);
  const double shifted = within + (KOPT_ROUNDER + 1023), f = within - (shifted - (KOPT_ROUNDER + 1023));
  const double power = KOPT_POLYNOMIAL_f64(f,
      0.0001545316294512069, 0.0013390863364671234, 0.009618082557277852, 0.05550357114219078,
      0.24022650760568126, 0.6931471880262288, 1);
  return power * kopt_float_f64(kopt_bits_f64(shifted) << 52);
}
