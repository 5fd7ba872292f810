/* Packed factors meet in blocks of one strip of rows by one panel. A panel streams from the second
 * cache, so with the widest vectors the block is tall, and needs no more of it in a cycle. */
enum {
  KOPT_STRIP_$F = KOPT_VECTOR_BYTES == 64 ? 12 : 6,
  KOPT_PANEL_$F = 6 * KOPT_BLOCK / KOPT_STRIP_$F * KOPT_VECTOR_BYTES / sizeof($T),
  KOPT_PACKED_ROW_$F = 3 * KOPT_CHAIN_$F / 2 + 16,
  KOPT_FEW_PACKED_$F = 96
};
_Static_assert(KOPT_FEW_PACKED_$F <= 96 && KOPT_PACKED_ROW_$F <= 400, "bufferize leaves no more room");

/* A matrix that is packed already, if any, with its depth and the place of a tile in it. */
typedef struct { const $T *all; int64_t depth, first_term, first_column; } kopt_packed_$F;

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
