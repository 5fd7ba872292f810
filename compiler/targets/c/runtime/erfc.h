/* erfc(x) = exp(-x^2) u p(u), with u = 1 / (x + 3). It is worked out in f64, where x^2 is exact. */
KOPT_INLINE float kopt_erfc(float x) {
  const double size = kopt_select_f32(__builtin_fabsf(x) > 10.5f, 10.5f, __builtin_fabsf(x)), u = 1 / (size + 3);
  const double scaled = u * KOPT_POLYNOMIAL_f64(u,
      -65.79897136203445, 3429.7796161518313, -5878.139210158935, 3581.0566506639116,
      -986.2476260981751, 298.65498556380334, -1.0846592601477, 15.618083230669432, 4.62555615605574,
      1.6982606664688893, 0.5641062463636864);
  const float tail = (float)(scaled * kopt_wide_power_of_two(size * size * -1.4426950408889634));
  return kopt_select_f32(x < 0, 2 - tail, tail);
}
