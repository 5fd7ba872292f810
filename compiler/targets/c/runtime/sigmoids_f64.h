KOPT_INLINE double kopt_tanh_f64(double x) {
  const double size = __builtin_fabs(x), z = x * x;
  const double series = KOPT_POLYNOMIAL_f64(z,
      6.485163482793113e-06, -3.12011014257974e-05, 9.257116129556769e-05, -0.0002375906496055562,
      0.0005896606577757043, -0.0014557754120478055, 0.0035921217511549622, -0.008863235103240878,
      0.021869488519008305, -0.05396825396789699, 0.13333333333333042, -0.3333333333333333);
  const double far = 1 - 2 / (kopt_exp_f64(2 * size) + 1);
  return __builtin_copysign(kopt_select_f64(size < 0.625, KOPT_FMA_f64(x * z, series, x), far), x);
}

/* erfc(x) = exp(-x^2) (1 + p(q)) / (1 + 2 x), with q = (x - 4) / (x + 4), for x >= 0. One
 * division serves both quotients, which are then corrected by their residuals. */
KOPT_INLINE double kopt_normal_tail_f64(double size) {
  const double x = kopt_select_f64(size > 27.5, 27.5, size), inverse = 1 / ((x + 4) * (1 + 2 * x));
  const double over_shifted = inverse * (1 + 2 * x), over_line = inverse * (x + 4), rough = (x - 4) * over_shifted;
  const double q = KOPT_FMA_f64(kopt_residual(-rough, x, x - 4 * (rough + 1)), over_shifted, rough);
  const double p = KOPT_POLYNOMIAL_f64(q,
      1.2537550125450752e-09, 1.8368212617851957e-09, -1.4096503348569252e-08, -1.7920360316356552e-08,
      1.1011918537215051e-07, 7.464016908895004e-08, -8.255610031719535e-07, 2.938175156873787e-07,
      5.70985344176465e-06, -1.122205415946788e-05, -2.4399274806735163e-05, 0.00015062169605217738,
      -0.00019925667587989877, -0.0007577732964763434, 0.005031969974293165, -0.016197734056192747,
      0.03716751553792265, -0.06633036581238866, 0.0937328349983214, -0.1010390660362956,
      0.06809705425469348, 0.015379652102619577, -0.13962111684056253, 0.2329951186255525);
  const double ratio = KOPT_FMA_f64(p, over_line, over_line);
  const double scaled = KOPT_FMA_f64(kopt_residual(-2 * ratio, x, 1 - ratio) + p, over_line, ratio);
  return scaled * kopt_exp_twofold_f64(kopt_exact_product(-x, x));
}

KOPT_INLINE double kopt_erfc_f64(double x) {
  const double tail = kopt_normal_tail_f64(__builtin_fabs(x));
  return kopt_select_f64(x < 0, 2 - tail, tail);
}

KOPT_INLINE double kopt_erf_f64(double x) {
  const double size = __builtin_fabs(x), z = x * x;
  const double series = KOPT_POLYNOMIAL_f64(z,
      5.957176147748911e-11, -1.1372848856791674e-09, 1.4659775274047436e-08, -1.6350312701054695e-07,
      1.6461000484121368e-06, -1.4925595266831182e-05, 0.0001205533111164271, -0.000854832698083379,
      0.0052239776248180145, -0.026866170645076792, 0.11283791670954879, -0.3761263890318375,
      0.1283791670955126);
  const double far = 1 - kopt_normal_tail_f64(kopt_blend_f64(size > 6, 6, size));
  return __builtin_copysign(kopt_blend_f64(size < 1, KOPT_FMA_f64(x, series, x), far), x);
}
