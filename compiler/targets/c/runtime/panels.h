/* Copies part of a matrix that is contiguous along either axis, as its copy is. */
KOPT_INLINE void kopt_copy_$F(int64_t rows, int64_t columns, $T *to, int64_t to_row, int64_t to_step,
                              const $T *from, int64_t from_row, int64_t from_step) {
  if (from_step == 1)
    for (int64_t i = 0; i < rows; i++) memcpy(to + i * to_row, from + i * from_row, (size_t)columns * sizeof *to);
  else
    for (int64_t j = 0; j < columns; j++) memcpy(to + j * to_step, from + j * from_step, (size_t)rows * sizeof *to);
}

KOPT_INLINE kopt_ahead kopt_part_ahead_$F(int64_t rows, int64_t columns, const $T *matrix,
                                          int64_t first, int64_t row, int64_t step) {
  return step == 1 ? KOPT_AHEAD(matrix, first, rows, row, columns) : KOPT_AHEAD(matrix, first, columns, step, rows);
}

/* kopt_dot for a `b` in memory, contiguous along either axis. Each panel of it goes into the same
 * part of `room`, which so stays in the first cache. The rest takes `a`, a strip at a time.
 * Rows a power of two apart evict each other, so nothing is fetched long before it is copied. */
KOPT_ROUTINE void kopt_panels_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 int64_t a_row, int64_t a_step, const $T *b, int64_t b_row,
                                 int64_t b_column, $T *c, int64_t c_row, int add, void *room) {
  enum { PANEL = KOPT_BLOCK * KOPT_VECTOR_BYTES / sizeof($T) };
  $T *const panel = room, *const copy = panel + depth * PANEL;
  const int copies = a_step == 1 ? columns > PANEL : a_row == 1;
  const int64_t strip = kopt_min(rows, 6 * kopt_tiles(depth, 12));
  const int64_t left_row = copies && a_step == 1 ? kopt_tiles(depth, 16) * 16 | 16 : a_row;
  const int64_t left_step = copies && a_step != 1 ? kopt_tiles(rows, 16) * 16 | 16 : a_step;
  for (int64_t j = 0; j < columns; j += PANEL) {
    const int64_t width = kopt_min(PANEL, columns - j), is_last = j + PANEL >= columns;
    if (b_column != 1) kopt_transpose_$B(width, depth, panel, PANEL, b + j * b_column, b_column);
    else if (width == PANEL) kopt_copy_$F(depth, PANEL, panel, PANEL, 1, b + j, b_row, 1);
    else kopt_copy_$F(depth, width, panel, PANEL, 1, b + j, b_row, 1);
    kopt_ahead ahead[3] = {
        {.rows = 1}, /* Nothing, unless a strip is next. */
        kopt_part_ahead_$F(depth, PANEL, b, is_last ? depth * b_row : (j + PANEL) * b_column, b_row, b_column)};
    for (int64_t i = 0, height; i < rows; i += height) {
      height = copies && j == 0 ? kopt_min(strip, rows - i) : rows;
      if (copies && j == 0)
        kopt_copy_$F(height, depth, copy + i * left_row, left_row, left_step, a + i * a_row, a_row, a_step);
      if (copies && (i + height < rows || is_last))
        ahead[0] = kopt_part_ahead_$F(strip, depth, a, i + height < rows ? (i + height) * a_row : depth * a_step, a_row, a_step);
      kopt_dot_$F(height, width, depth, (copies ? copy : a) + i * left_row, left_row, left_step, panel,
                  PANEL, c + i * c_row + j, c_row, add, ahead);
    }
  }
}
