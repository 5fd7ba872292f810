/* What the language leaves undefined gives some number here, and never a trap. */
KOPT_INLINE $T kopt_select_$F(int condition, $T a, $T b) { return condition ? a : b; }
KOPT_INLINE $T kopt_maximum_$F($T a, $T b) { return a < b ? b : a; }
KOPT_INLINE $T kopt_minimum_$F($T a, $T b) { return b < a ? b : a; }
KOPT_INLINE $T kopt_maxui_$F($U a, $U b) { return a < b ? b : a; }
KOPT_INLINE $T kopt_minui_$F($U a, $U b) { return b < a ? b : a; }
KOPT_INLINE $T kopt_shli_$F($U a, $U b) { return a << b % (8 * sizeof a); }
KOPT_INLINE $T kopt_shrui_$F($U a, $U b) { return a >> b % (8 * sizeof a); }
KOPT_INLINE $T kopt_shrsi_$F($T a, $U b) { return a >> b % (8 * sizeof a); }
KOPT_INLINE $T kopt_divui_$F($U a, $U b) { return b ? a / b : 0; }
KOPT_INLINE $T kopt_floordivsi_$F($T a, $T b) {
  if (b == 0 || b == -1) return a * b;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
KOPT_INLINE $T kopt_ipowi_$F($T base, $T exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  $T power = 1;
  for ($U bits = exponent; bits; bits >>= 1, base *= base) power *= bits & 1 ? base : 1;
  return power;
}
