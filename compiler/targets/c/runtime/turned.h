enum { KOPT_TURNED_ROWS_$F = 32 };

/* c = a b, or c += a b, where b is contiguous along the summed axis and `a` has few rows. It finds
 * the transpose of c, so that the large factor is read once, where it lies. */
KOPT_ROUTINE void kopt_turned_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 int64_t a_row, int64_t a_step, const $T *b, int64_t b_column,
                                 $T *c, int64_t c_row, int add, $T *room) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T), PANEL = KOPT_PANEL_$F, HEIGHT = KOPT_STRIP_$F };
  enum { STRIP = 48, ROW = KOPT_TURNED_ROWS_$F };
  _Static_assert(ROW % PANEL == 0, "a block writes a whole panel");
  _Alignas(64) $T sums[STRIP][ROW];
  const kopt_left streamed = {b_column, 1, 0, 0};
  if ((add || depth > KOPT_CHAIN_$F) && rows % PANEL) memset(sums, 0, sizeof sums);
  for (int64_t k = 0, steps; k < depth; k += steps, add = 1) {
    steps = kopt_next_chain(depth - k, KOPT_CHAIN_$F);
    kopt_pack_panels_$F(rows, steps, room, a + k * a_step, a_step, a_row);
    for (int64_t j = 0; j < columns; j += STRIP) {
      const int64_t width = kopt_min(STRIP, columns - j);
      if (add) kopt_transpose_$B(rows, width, sums, ROW, c + j, c_row);
      for (int64_t l = 0; l < width; l += HEIGHT)
        for (int64_t i = 0; i < rows; i += PANEL) {
          const $T *const left = b + (j + l) * b_column + k, *const right = room + i * steps;
#define KOPT_TURNED(vectors, pace) \
  kopt_block_$F(0, HEIGHT, vectors, pace, steps, left, streamed, right, PANEL, sums[l] + i, ROW, add, 0)
          if (l + HEIGHT > width)
            kopt_dot_$F(width - l, PANEL, steps, left, b_column, 1, right, PANEL, sums[l] + i, ROW, add, 0);
          else if (rows - i <= PANEL / 2) KOPT_TURNED(PANEL / WIDTH / 2, -HEIGHT);
          else KOPT_TURNED(PANEL / WIDTH, -HEIGHT);
#undef KOPT_TURNED
        }
      kopt_transpose_$B(width, rows, c + j, c_row, sums, ROW);
    }
  }
}
