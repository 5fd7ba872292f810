/* Copies a tile of many short axes. Only at run time is it known which of them are as one. */
KOPT_ROUTINE void kopt_regroup_$B(int rank, kopt_axis *axes, void *target, const void *source) {
  kopt_item_$B *to = target;
  const kopt_item_$B *from = source;
  for (int n = 0; n < rank; n++)
    if (!axes[n].length) return;
  rank = kopt_merge_axes(rank, axes);
  kopt_axis inner = kopt_take_axis(&rank, axes, 1, 1, 4), outer = {1, 0, 0};
  const int is_row = inner.length > 1;
  if (!is_row && (inner = kopt_take_axis(&rank, axes, 1, 0, 8)).length > 1)
    outer = kopt_take_axis(&rank, axes, 0, 1, 8);
  const int is_transposed = outer.length > 1;
  if (inner.length == 1) inner = kopt_take_axis(&rank, axes, 0, 0, 2);
  if (!is_transposed && rank) outer = axes[rank - 1].length < 8 ? kopt_take_axis(&rank, axes, 0, 0, 2) : axes[--rank];
  int64_t done[rank + 1];
  memset(done, 0, sizeof done);
  for (int n = 0; n >= 0;) {
    if (is_transposed)
      kopt_transpose_$B(inner.length, outer.length, to, outer.to, from, inner.from);
    else if (is_row)
      kopt_rows_$B(outer.length, inner.length, to, outer.to, from, outer.from);
    else if (inner.to == 1)
      for (int64_t i = 0; i < outer.length; i++) kopt_strided_$B(inner.length, to + i * outer.to, from + i * outer.from, inner.from);
    else
      for (int64_t i = 0; i < outer.length; i++)
        _Pragma("GCC unroll 4") for (int64_t j = 0; j < inner.length; j++)
          to[i * outer.to + j * inner.to] = from[i * outer.from + j * inner.from];
    for (n = rank - 1; n >= 0 && ++done[n] == axes[n].length; done[n--] = 0)
      to -= (done[n] - 1) * axes[n].to, from -= (done[n] - 1) * axes[n].from;
    if (n >= 0) to += axes[n].to, from += axes[n].from;
  }
}
