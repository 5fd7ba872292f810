/* kopt_panels for a `b` whose columns have several axes. Unless they run on into each other, they
 * are first copied together. */
KOPT_ROUTINE void kopt_joined_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 int64_t a_row, int64_t a_step, const $T *b, int64_t b_row, int rank,
                                 kopt_axis *axes, $T *c, int64_t c_row, int add, void *room, int is_last) {
  if ((rank = kopt_merge_axes(rank, axes)) != 1 || axes->from != 1) {
    kopt_axis all[rank + 1];
    all[0] = (kopt_axis){depth, columns, b_row};
    memcpy(all + 1, axes, (size_t)rank * sizeof *axes);
    kopt_regroup_$B(rank + 1, all, room, b);
    b = room, b_row = columns, room = (char *)room + kopt_aligned(depth * columns * (int64_t)sizeof *b);
  }
  kopt_panels_$F(rows, columns, depth, a, a_row, a_step, b, b_row, 1, c, c_row, add, room, is_last, (kopt_packed_$F){0});
}
