/* Up to 8 every term is positive, and the rounding of x^2 comes back through a rough derivative.
 * Beyond, it is exp(x - 8) p(16 / x - 1) / sqrt(x), which overflows only if the result does. */
KOPT_INLINE double kopt_i0_f64(double x) {
  const double size = kopt_select_f64(__builtin_fabs(x) > 720, 720, __builtin_fabs(x));
  const kopt_twofold square = kopt_exact_product(size, size);
  const double z = square.high, t = 16 / size - 1;
  const double series = KOPT_POLYNOMIAL_f64(z,
      8.67902981352033e-34, 4.150989971755878e-31, 3.9427700235024045e-28, 2.5891413445642945e-25,
      1.4968537360644325e-22, 7.242037068831104e-20, 2.896910172910322e-17, 9.385965503041405e-15,
      2.4028075725315426e-12, 4.709502794630972e-10, 6.781684027946062e-08, 6.781684027770786e-06,
      0.000434027777777793, 0.015624999999999986, 0.25);
  const double near = KOPT_FMA_f64(z, series, KOPT_FMA_f64(square.low, series * z / (4 + 1.6 * size), 1));
  const double scaled = KOPT_POLYNOMIAL_f64(t,
      -2.0813936661993506e-07, -4.891993399000876e-08, 1.5236233711799438e-06, 3.922297290412699e-07,
      -5.233200027010555e-06, -1.552315003515812e-06, 1.1443083991158826e-05, 4.324171014560941e-06,
      -1.8305911157996785e-05, -1.027328498677168e-05, 2.249462278270121e-05, 2.2414284383837028e-05,
      -1.6253497934950913e-05, -3.993478365357188e-05, -2.0075868152120474e-05, 2.2511556406690435e-05,
      6.422814543428297e-05, 0.00011722994070141555, 0.0002644778227751165, 0.0008864171451728711,
      0.004423287216987214, 0.03321691558273257, 0.4060543949228409, 10.017664276583593,
      1198.8712780306598);
  return kopt_select_f64(size <= 8, near, kopt_exp_f64(size - 8) * (scaled / __builtin_sqrt(size)));
}

KOPT_INLINE float kopt_i0(float x) { return (float)kopt_i0_f64(x); }
