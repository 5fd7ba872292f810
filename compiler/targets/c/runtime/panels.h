/* Packed factors meet in blocks of KOPT_STRIP_ROWS rows by one panel. A panel streams from the second
 * cache, so with the widest vectors the block is tall, and needs no more of it in a cycle. */
enum {
  KOPT_STRIP_$F = KOPT_VECTOR_BYTES == 64 ? 12 : 6,
  KOPT_PANEL_$F = 6 * KOPT_BLOCK / KOPT_STRIP_$F * KOPT_VECTOR_BYTES / sizeof($T),
  KOPT_PACKED_ROW_$F = 3 * KOPT_CHAIN_$F / 2 + 16
};

/* Each panel's rows follow each other. `b` is contiguous along either axis. */
KOPT_ROUTINE void kopt_pack_panels_$F(int64_t columns, int64_t depth, $T *to, const $T *b,
                                      int64_t b_row, int64_t b_column) {
  enum { PANEL = KOPT_PANEL_$F, WIDTH = KOPT_VECTOR_BYTES / sizeof($T) };
  const int64_t whole = b_column == 1 ? columns / PANEL * PANEL : 0;
  for (int64_t k = 0; k < depth && whole; k++)
    for (int64_t j = 0; j < whole; j += PANEL) {
      const $T *const from = b + k * b_row + j;
      KOPT_UNROLL for (int l = 0; l < PANEL; l += WIDTH) {
        if (l * sizeof *b % 64 == 0) __builtin_prefetch((const void *)((uintptr_t)(from + l) + 8 * (uintptr_t)b_row * sizeof *b));
        *(kopt_vector_$F *)(to + j * depth + k * PANEL + l) = *(const kopt_unaligned_$F *)(from + l);
      }
    }
  for (int64_t j = whole; j < columns; j += PANEL) {
    const int64_t width = kopt_min(PANEL, columns - j);
    if (width < PANEL) memset(to + j * depth, 0, (size_t)depth * PANEL * sizeof *to);
    if (b_column == 1) kopt_rows_$B(depth, width, to + j * depth, PANEL, b + j, b_row);
    else kopt_transpose_$B(width, depth, to + j * depth, PANEL, b + j * b_column, b_column);
  }
}

KOPT_ROUTINE void kopt_pack_rows_$F(int64_t rows, int64_t depth, $T *to, const $T *a, int64_t a_row,
                                    int64_t a_step) {
  if (a_step == 1) kopt_rows_$B(rows, depth, to, KOPT_PACKED_ROW_$F, a, a_row);
  else if (a_row == 1) kopt_transpose_$B(depth, rows, to, KOPT_PACKED_ROW_$F, a, a_step);
  else
    for (int64_t i = 0; i < rows; i++)
      for (int64_t k = 0; k < depth; k++) to[i * KOPT_PACKED_ROW_$F + k] = a[i * a_row + k * a_step];
}

/* Each strip of packed rows stays in the first cache while all panels pass. */
KOPT_ROUTINE void kopt_strips_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                 const $T *b, $T *c, int64_t c_row, int add, kopt_ahead *ahead) {
  enum { STRIP = KOPT_STRIP_$F, PANEL = KOPT_PANEL_$F, ROW = KOPT_PACKED_ROW_$F };
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T) };
  for (int64_t height; rows; rows -= height, a += height * ROW, c += height * c_row) {
    height = rows == 8 ? rows : kopt_min(STRIP, rows);
    int64_t j = 0;
    for (; j + PANEL <= columns && height == STRIP; j += PANEL) {
      KOPT_UNROLL for (int i = 0; i < STRIP; i++)
        KOPT_UNROLL for (int l = PANEL - 1; l > 0; l -= 64 / sizeof *c) __builtin_prefetch(c + i * c_row + j + l);
      kopt_block_$F(0, STRIP, 6 * KOPT_BLOCK / STRIP, 4, depth, a, (kopt_left){ROW, 1, 0, 0}, b + j * depth,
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
                                 int64_t b_column, $T *c, int64_t c_row, int add, void *room, int is_last) {
  enum { FEW = 96, NARROW = 64 };
  $T *const left = room, *const right = left + kopt_min(rows, FEW) * KOPT_PACKED_ROW_$F;
  const int is_few = rows <= FEW;
  const int64_t part = is_few ? NARROW : columns, group = is_few ? rows : a_step == 1 ? KOPT_STRIP_$F : 48;
  for (int64_t steps; depth; depth -= steps, a += steps * a_step, b += steps * b_row, add = 1) {
    steps = kopt_next_chain(depth, KOPT_CHAIN_$F);
    for (int64_t j = 0; j < columns; j += part) {
      const int64_t width = kopt_min(part, columns - j);
      const int64_t next = j + part < columns || (is_last && steps == depth) ? (j + width) * b_column : steps * b_row;
      kopt_pack_panels_$F(width, steps, right, b + j * b_column, b_row, b_column);
      for (int64_t i = 0; i < rows; i += group) {
        const int64_t height = kopt_min(group, rows - i);
        if (!is_few || !j) kopt_pack_rows_$F(height, steps, left, a + i * a_row, a_row, a_step);
        kopt_ahead ahead[2] = {
            is_few ? kopt_part_ahead_$F(steps, part, b, next, b_row, b_column)
                   : kopt_part_ahead_$F(group, steps, a, i + group < rows ? (i + group) * a_row : steps * a_step, a_row, a_step)};
        kopt_strips_$F(height, width, steps, left, right, c + i * c_row + j, c_row, add, ahead);
      }
    }
  }
}
