KOPT_INLINE void kopt_panel_$F(const int vectors, int64_t rows, int64_t depth, const $A *a,
                               int64_t a_row, int64_t a_step, const $A *b, int64_t b_row, $T *c,
                               int64_t c_row, int add, kopt_ahead *ahead) {
  int64_t i = 0;
#define KOPT_ROWS(n, pace, also)                                                                  \
  for (; i + n <= rows && (also); i += n)                                                         \
    kopt_block_$F(n, vectors, pace, depth, a + i * a_row, a_row, a_step, b, b_row, c + i * c_row, c_row, add, ahead);
  if (2 * vectors <= KOPT_BLOCK && KOPT_BLOCK > 2) { /* A narrow block has registers for more rows. */
    KOPT_ROWS(8, 2, 1)
  } else { /* A block of 2 rows would wait for its sums. */
    KOPT_ROWS(6, 2 * (vectors == KOPT_BLOCK), rows - i != 8)
  }
  KOPT_ROWS(4, 0, 1)
  KOPT_ROWS(2, 0, 1)
  KOPT_ROWS(1, 0, 1)
#undef KOPT_ROWS
}

/* c = a b, or c += a b. `a` has any strides. Rows of b are aligned, and they and those of c are
 * padded to vectors. A panel of b serves so many rows of `a` as stay in the second cache. */
KOPT_ROUTINE void kopt_dot_$F(int64_t rows, int64_t columns, int64_t depth, const $A *a,
                              int64_t a_row, int64_t a_step, const $A *b, int64_t b_row, $T *c,
                              int64_t c_row, int add, kopt_ahead *ahead) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T), HEIGHT = 96 };
  const int64_t padded = kopt_tiles(columns, WIDTH) * WIDTH;
  /* Only scratch has padding. Leftovers in it could be subnormal, and so very slow. */
  if (padded > columns)
    for (int64_t k = 0; k < depth; k++)
      memset(($A *)b + k * b_row + columns, 0, (size_t)(padded - columns) * sizeof($T));
  const int64_t chain = 2 * depth <= 3 * KOPT_CHAIN_$F ? depth : KOPT_CHAIN_$F;
  for (int64_t k = 0; k < depth; k += chain)
    for (int64_t i = 0, height; i < rows; i += height) {
      height = rows - i < 2 * HEIGHT ? rows - i : HEIGHT;
      for (int64_t j = 0, vectors; j < padded; j += vectors * WIDTH) {
        /* A last panel of one vector would wait for its sums, so those before it give it some. */
        const int64_t left = (padded - j) / WIDTH;
        vectors = kopt_min(left, left == 5 || left == 6 || left == 9 ? kopt_min(3, KOPT_BLOCK) : KOPT_BLOCK);
#define KOPT_COLUMNS(n)                                                                           \
  if (vectors == n)                                                                               \
  kopt_panel_$F(n, height, kopt_min(chain, depth - k), a + i * a_row + k * a_step, a_row, a_step, \
                b + k * b_row + j, b_row, c + i * c_row + j, c_row, add || k, ahead)
#if KOPT_BLOCK > 2
        KOPT_COLUMNS(4);
        KOPT_COLUMNS(3);
#endif
        KOPT_COLUMNS(2);
        KOPT_COLUMNS(1);
#undef KOPT_COLUMNS
      }
    }
}
