/* Both sides are already computed, so these vectorise. A NaN on either side gives NaN. */
KOPT_INLINE $T kopt_select_$F(int condition, $T a, $T b) { return condition ? a : b; }
KOPT_INLINE $T kopt_maximum_$F($T a, $T b) { return (a > b) | (a != a) ? a : b; }
KOPT_INLINE $T kopt_minimum_$F($T a, $T b) { return (a < b) | (a != a) ? a : b; }
