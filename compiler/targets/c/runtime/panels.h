/* Each strip of packed rows stays in the first cache while all panels pass. */
KOPT_ROUTINE void kopt_strips_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 const $T *b, $T *c, int64_t c_row, int add, kopt_ahead *ahead) {
  enum { STRIP = KOPT_STRIP_$F, PANEL = KOPT_PANEL_$F, ROW = KOPT_PACKED_ROW_$F };
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T), PACE = KOPT_VECTOR_BYTES > 16 ? 4 : 2 };
  for (int64_t height; rows; rows -= height, a += height * ROW, c += height * c_row) {
    height = rows == 8 ? rows : kopt_min(STRIP, rows);
    int64_t j = 0;
    for (; j + PANEL <= columns && height == STRIP; j += PANEL) {
      KOPT_UNROLL for (int i = 0; i < STRIP; i++)
        KOPT_UNROLL for (int l = PANEL - 1; l > 0; l -= 64 / sizeof *c) __builtin_prefetch(c + i * c_row + j + l);
      kopt_block_$F(0, STRIP, 6 * KOPT_BLOCK / STRIP, PACE, depth, a, (kopt_left){ROW, 1, 0, 0}, b + j * depth,
                    PANEL, c + j, c_row, add, ahead);
    }
    for (; j + PANEL <= columns; j += PANEL)
      kopt_dot_$F(height, PANEL, depth, a, ROW, 1, b + j * depth, PANEL, c + j, c_row, add, 0);
    if (j == columns) continue;
    _Alignas(64) $T rest[12][PANEL];
    kopt_dot_$F(height, kopt_tiles(columns - j, WIDTH) * WIDTH, depth, a, ROW, 1, b + j * depth, PANEL, *rest, PANEL, 0, 0);
    for (int64_t i = 0; i < height; i++)
      for (int64_t l = j; l < columns; l++) c[i * c_row + l] = add ? rest[i][l - j] + c[i * c_row + l] : rest[i][l - j];
  }
}

KOPT_INLINE kopt_ahead kopt_part_ahead_$F(int64_t rows, int64_t columns, const $T *matrix,
                                          int64_t first, int64_t row, int64_t step) {
  return step == 1 ? KOPT_AHEAD(matrix, first, rows, row, columns) : KOPT_AHEAD(matrix, first, columns, step, rows);
}

/* c = a b, or c += a b, where all three may lie in memory. It packs all of b, and then `a` as it
 * goes. A few rows are packed whole, and b in narrow parts, each fetched while the last is used.
 * After the last terms of a sum come the next columns. */
KOPT_ROUTINE void kopt_panels_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 int64_t a_row, int64_t a_step, const $T *b, int64_t b_row,
                                 int64_t b_column, $T *c, int64_t c_row, int add, void *room,
                                 int is_last, kopt_packed_$F kept) {
  enum { FEW = KOPT_FEW_PACKED_$F, NARROW = 64, PANEL = KOPT_PANEL_$F };
  $T *const left = room, *const right = left + kopt_min(rows, FEW) * KOPT_PACKED_ROW_$F;
  const int is_few = rows <= FEW, is_kept = kept.all && kept.first_column % PANEL == 0;
  if (!is_kept && rows <= KOPT_TURNED_ROWS_$F && rows <= columns && b_row == 1 && (a_step == 1 || a_row == 1)) {
    kopt_turned_$F(rows, columns, depth, a, a_row, a_step, b, b_column, c, c_row, add, right);
    return;
  }
  const int64_t part = is_kept ? PANEL : is_few ? NARROW : columns;
  const int64_t group = is_few ? rows : a_step == 1 ? KOPT_STRIP_$F : 48;
  for (int64_t k = 0, steps; k < depth; k += steps) {
    steps = kopt_next_chain(depth - k, KOPT_CHAIN_$F);
    for (int64_t j = 0; j < columns; j += part) {
      const int64_t width = kopt_min(part, columns - j), goes_on = j + part < columns || (is_last && k + steps == depth);
      const int64_t next_term = goes_on ? k : k + steps, next_column = goes_on ? j + width : 0;
      const $T *panels = right;
      kopt_ahead ahead[2] = {kopt_part_ahead_$F(steps, part, b, next_term * b_row + next_column * b_column, b_row, b_column)};
      if (is_kept) {
        const $T *const tile = kept.all + kept.first_column * kept.depth + kept.first_term * PANEL;
        panels = tile + j * kept.depth + k * PANEL;
        *ahead = KOPT_AHEAD(tile, next_column * kept.depth + next_term * PANEL, steps, PANEL, PANEL);
      } else {
        kopt_pack_panels_$F(width, steps, right, b + k * b_row + j * b_column, b_row, b_column);
      }
      for (int64_t i = 0; i < rows; i += group) {
        const int64_t height = kopt_min(group, rows - i), next = i + group < rows ? (i + group) * a_row : steps * a_step;
        if (!is_few || !j) kopt_pack_rows_$F(height, steps, left, a + i * a_row + k * a_step, a_row, a_step);
        if (!is_few) *ahead = kopt_part_ahead_$F(group, steps, a + k * a_step, next, a_row, a_step);
        kopt_strips_$F(height, width, steps, left, panels, c + i * c_row + j, c_row, add || k, ahead);
      }
    }
  }
}
