/* Both sides are already computed, so these vectorise. A NaN on either side gives NaN. */
KOPT_INLINE $T kopt_select_$F(int condition, $T a, $T b) { return condition ? a : b; }
KOPT_INLINE $T kopt_or_nan_$F($T x, int is_nan) {
  union { $T value; $U bits; } result = {x};
  result.bits |= -($U)is_nan;
  return result.value;
}
KOPT_INLINE $T kopt_maximum_$F($T a, $T b) { return kopt_or_nan_$F(a < b ? b : a, b != b); }
KOPT_INLINE $T kopt_minimum_$F($T a, $T b) { return kopt_or_nan_$F(b < a ? b : a, b != b); }
KOPT_INLINE $T kopt_maxnum_$F($T a, $T b) { return ((a < b) | (a != a)) ? b : a; }
KOPT_INLINE $T kopt_minnum_$F($T a, $T b) { return ((b < a) | (a != a)) ? b : a; }
