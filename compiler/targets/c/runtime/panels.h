/* kopt_dot for a `b` in memory, contiguous along either axis. Each panel of it goes into the same
 * `room`, which so stays in the first cache. */
KOPT_ROUTINE void kopt_panels_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 int64_t a_row, int64_t a_step, const $T *b, int64_t b_row,
                                 int64_t b_column, $T *c, int64_t c_row, int add, void *room,
                                 kopt_ahead *ahead) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T), PANEL = KOPT_BLOCK * WIDTH };
  $T *const panel = room;
  kopt_share_ahead(ahead, rows / 6 * kopt_tiles(columns, PANEL));
  for (int64_t j = 0; j < columns; j += PANEL) {
    const $T *const from = b + j * b_column;
    const int64_t width = kopt_min(PANEL, columns - j);
    if (b_column == 1 && width == PANEL) {
      for (int64_t k = 0; k < depth; k++)
        KOPT_UNROLL for (int l = 0; l < PANEL; l += WIDTH)
          memcpy(panel + k * PANEL + l, from + k * b_row + l, KOPT_VECTOR_BYTES);
    } else if (b_column == 1) {
      for (int64_t k = 0; k < depth; k++) memcpy(panel + k * PANEL, from + k * b_row, (size_t)width * sizeof *b);
    } else {
      kopt_transpose_$B(width, depth, panel, PANEL, from, b_column);
    }
    kopt_dot_$F(rows, width, depth, a, a_row, a_step, panel, PANEL, c + j, c_row, add, ahead);
  }
}
