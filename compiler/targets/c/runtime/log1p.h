/* What rounding took from 1 + x comes back through the derivative. */
KOPT_INLINE $T kopt_log1p$TAG($T x) {
  const $T sum = 1 + x, lost = x - (sum - 1);
  const $T correction = kopt_select_$F(kopt_is_positive_finite_$F(sum), lost / sum, 0);
  return __builtin_copysign$LIBM(kopt_log$TAG(sum) + correction, x);
}
