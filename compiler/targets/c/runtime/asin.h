/* Above 1/2, asin(x) = pi / 2 - 2 asin(sqrt((1 - x) / 2)). pi / 2 is two eighths of a turn and
 * a rest, so that the subtraction is exact. */
KOPT_INLINE $T kopt_asin$TAG($T x) {
  const $T size = __builtin_fabs$LIBM(x), half = 0.5;
  const $T z = kopt_select_$F(size > half, half - half * size, x * x), root = __builtin_sqrt$LIBM(z);
#if $B == 32
  const float series = z * KOPT_POLYNOMIAL_$F(z,
      0.033690847f, 0.017149238f, 0.031100662f, 0.044599403f, 0.07500094f, 0.16666666f);
  const float eighth_turn = 0x1.921fb6p-1f, rest = -0x1.777a5cp-25f;
#else
  const double series = z * KOPT_POLYNOMIAL_$F(z,
      0.028757851367421566, -0.014851887071247204, 0.01740087944269402, 0.005457506718640358,
      0.01032281435018578, 0.011479177415184906, 0.013971212973552933, 0.017352392720869973,
      0.02237217294214989, 0.030381944138531247, 0.04464285714635543, 0.07499999999998433,
      0.16666666666666669);
  const double eighth_turn = 0x1.921fb54442d18p-1, rest = 0x1.1a62633145c07p-54;
#endif
  const $T far = eighth_turn + ((eighth_turn - 2 * root) + KOPT_FMA_$F(-2 * root, series, rest));
  return __builtin_copysign$LIBM(kopt_select_$F(size > half, far, KOPT_FMA_$F(size, series, size)), x);
}
