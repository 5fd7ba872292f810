/* kopt_dot for an `a` that stays where it is, though its rows and its terms each have several axes. */
KOPT_ROUTINE void kopt_listed_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 int row_rank, kopt_axis *row_axes, int depth_rank, kopt_axis *depth_axes,
                                 const $T *b, int64_t b_row, $T *c, int64_t c_row, int add, void *room) {
  if (!rows || !depth) return;
  int64_t *const row_places = room, *const depth_places = row_places + rows;
  kopt_list_places(row_rank, row_axes, row_places);
  kopt_list_places(depth_rank, depth_axes, depth_places);
  kopt_blocks_$F(1, rows, columns, depth, a, (kopt_left){0, 0, row_places, depth_places}, b, b_row, c, c_row, add, 0);
}
