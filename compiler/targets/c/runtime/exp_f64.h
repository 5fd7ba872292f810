/* 2^n exp(r + rest) for |r| <= ln(2) / 2, where `shifted` is n + KOPT_ROUNDER. 2^n comes in two
 * factors, since it may be out of range when the result is not. */
KOPT_INLINE double kopt_scaled_exp_f64(double shifted, double r, double rest) {
  const double sum = r + rest;
  const double series = KOPT_POLYNOMIAL_f64(sum,
      1.4731445702878874e-09, 2.510524515390137e-08, 2.7577712516582475e-07, 2.755725533255441e-06,
      2.480156275781995e-05, 0.00019841269874873975, 0.0013888888901803407, 0.00833333333332612,
      0.04166666666663894, 0.1666666666666667, 0.5000000000000002);
  const kopt_twofold linear = kopt_ordered_sum(1, r);
  const double reduced = linear.high + KOPT_FMA_f64(sum * sum, series, linear.low + rest);
  const uint64_t exponent = kopt_bits_f64(shifted) + 2046, half = exponent >> 1 << 52;
  return reduced * kopt_float_f64(half) * kopt_float_f64((exponent << 52) - half);
}

/* Far below the range nothing is computed, since to underflow is slow. */
KOPT_INLINE double kopt_exp_twofold_f64(kopt_twofold x) {
  const int is_out = __builtin_fabs(x.high) > 746;
  const double high = kopt_select_f64(is_out, 0, x.high);
  const double shifted = KOPT_FMA_f64(high, 1.4426950408889634, KOPT_ROUNDER), n = shifted - KOPT_ROUNDER;
  const double result = kopt_scaled_exp_f64(shifted, KOPT_FMA_f64(n, -KOPT_LN2_HIGH, high), KOPT_FMA_f64(n, -KOPT_LN2_LOW, x.low));
  return kopt_select_f64(is_out, kopt_select_f64(x.high > 0, __builtin_inf(), 0), result);
}

KOPT_INLINE double kopt_exp_f64(double x) { return kopt_exp_twofold_f64((kopt_twofold){x, 0}); }

KOPT_INLINE double kopt_exp2_f64(double x) {
  const int is_out = __builtin_fabs(x) > 1076;
  const double within = kopt_select_f64(is_out, 0, x), shifted = within + KOPT_ROUNDER, f = within - (shifted - KOPT_ROUNDER);
  const kopt_twofold r = kopt_exact_product(f, 0x1.62e42fefa39efp-1);
  const double result = kopt_scaled_exp_f64(shifted, r.high, KOPT_FMA_f64(f, 0x1.abc9e3b39803fp-56, r.low));
  return kopt_select_f64(is_out, kopt_select_f64(x > 0, __builtin_inf(), 0), result);
}
