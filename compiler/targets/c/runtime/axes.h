typedef struct { int64_t length, to, from; } kopt_axis;

/* Drops axes of 1, and merges neighbours that run on into each other on both sides. */
KOPT_INLINE int kopt_merge_axes(int rank, kopt_axis *axes) {
  int count = 0;
  for (int n = 0; n < rank; n++) {
    const kopt_axis axis = axes[n];
    if (axis.length == 1) continue;
    kopt_axis *const last = count ? axes + count - 1 : 0;
    if (last && last->to == axis.length * axis.to && last->from == axis.length * axis.from)
      *last = (kopt_axis){last->length * axis.length, axis.to, axis.from};
    else
      axes[count++] = axis;
  }
  return count;
}

/* Takes out the longest axis, of those that are contiguous on the sides that are asked for. */
KOPT_INLINE kopt_axis kopt_take_axis(int *rank, kopt_axis *axes, int to, int from, int64_t least) {
  int best = -1;
  for (int n = 0; n < *rank; n++)
    if ((!to || axes[n].to == 1) && (!from || axes[n].from == 1) && axes[n].length >= least)
      best = n, least = axes[n].length;
  if (best < 0) return (kopt_axis){1, 0, 0};
  const kopt_axis axis = axes[best];
  memmove(axes + best, axes + best + 1, (size_t)(--*rank - best) * sizeof *axes);
  return axis;
}

/* Lists where each element of some axes lies in their source, the last axis fastest. */
KOPT_INLINE void kopt_list_places(int rank, const kopt_axis *axes, int64_t *places) {
  int64_t count = 1;
  for (*places = 0; rank--; count *= axes[rank].length)
    for (int64_t n = count; n < count * axes[rank].length; n++) places[n] = places[n - count] + axes[rank].from;
}
