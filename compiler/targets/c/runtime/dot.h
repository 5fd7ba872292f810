/* One register block. `rows` and `vectors` are constants wherever this is inlined. */
KOPT_INLINE void kopt_block_$F(const int rows, const int vectors, int64_t depth, const $A *a,
                               int64_t a_row, int64_t a_step, const $A *b, int64_t b_row, $T *c,
                               int64_t c_row, int add, kopt_ahead *ahead) {
  kopt_vector_$V sums[8][KOPT_BLOCK] = {{{0}}};
  int64_t row[8];
  KOPT_UNROLL for (int i = 0; i < rows; i++) {
    row[i] = i * a_row;
#if defined(__aarch64__) /* Or clang would step one pointer from row to row, and wait for each step. */
    __asm__("" : "+r"(row[i]));
#endif
  }
#define KOPT_DEPTH_STEP()                                                                         \
  do {                                                                                            \
    kopt_vector_$V across[KOPT_BLOCK];                                                            \
    KOPT_UNROLL for (int j = 0; j < vectors; j++)                                                 \
      across[j] = kopt_pinned_$V(((const kopt_vector_$V *)b)[j]);                                 \
    KOPT_UNROLL for (int i = 0; i < rows; i++)                                                    \
      KOPT_UNROLL for (int j = 0; j < vectors; j++) KOPT_ADD_PRODUCT_$F(sums[i][j], a[row[i]], across[j]);    \
    a += a_step, b += b_row, depth--;                                                             \
  } while (0)
  if (rows == 8 || (rows == 6 && vectors == KOPT_BLOCK)) /* Smaller blocks are too rare to repay the compiler's time. */
    for (kopt_lines lines = kopt_next_lines(ahead, depth / 2, b); depth > 1; lines.at += lines.stride) {
      __builtin_prefetch((const void *)lines.at, 0, 2);
      KOPT_DEPTH_STEP();
      KOPT_DEPTH_STEP();
    }
  while (depth > 0) KOPT_DEPTH_STEP();
#undef KOPT_DEPTH_STEP
  KOPT_UNROLL for (int i = 0; i < rows; i++) {
    kopt_vector_$V *out = (kopt_vector_$V *)(c + i * c_row);
    KOPT_UNROLL for (int j = 0; j < vectors; j++) {
      if (add) sums[i][j] += out[j];
      out[j] = sums[i][j];
    }
  }
}

KOPT_INLINE void kopt_panel_$F(const int vectors, int64_t rows, int64_t depth, const $A *a,
                               int64_t a_row, int64_t a_step, const $A *b, int64_t b_row, $T *c,
                               int64_t c_row, int add, kopt_ahead *ahead) {
  int64_t i = 0;
#define KOPT_ROWS(n)                                                                              \
  for (; i + n <= rows; i += n)                                                                   \
    kopt_block_$F(n, vectors, depth, a + i * a_row, a_row, a_step, b, b_row, c + i * c_row, c_row, add, ahead);
  if (2 * vectors <= KOPT_BLOCK && KOPT_BLOCK > 2) { /* A narrow block has registers for more rows. */
    KOPT_ROWS(8)
  } else {
    KOPT_ROWS(6)
  }
  KOPT_ROWS(4)
  KOPT_ROWS(2)
  KOPT_ROWS(1)
#undef KOPT_ROWS
}

/* c = a b, or c += a b. `a` has any strides. Rows of b and c are aligned and padded to vectors.
 * The terms are summed KOPT_CHAIN at a time, so a tile of any multiple of that gives the same bits. */
KOPT_ROUTINE void kopt_dot_$F(int64_t rows, int64_t columns, int64_t depth, const $A *a,
                              int64_t a_row, int64_t a_step, const $A *b, int64_t b_row, $T *c,
                              int64_t c_row, int add, kopt_ahead *ahead) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T) };
  const int64_t padded = kopt_tiles(columns, WIDTH) * WIDTH;
  /* Only scratch has padding. Leftovers in it could be subnormal, and so very slow. */
  if (padded > columns)
    for (int64_t k = 0; k < depth; k++)
      memset(($A *)b + k * b_row + columns, 0, (size_t)(padded - columns) * sizeof($T));
  for (int64_t k = 0; k < depth; k += KOPT_CHAIN_$F)
    for (int64_t j = 0, vectors; j < padded; j += vectors * WIDTH) {
      /* A last panel of one vector would wait for its sums, so those before it give it some. */
      const int64_t left = (padded - j) / WIDTH;
      vectors = kopt_min(left, left == 5 || left == 6 || left == 9 ? kopt_min(3, KOPT_BLOCK) : KOPT_BLOCK);
#define KOPT_COLUMNS(n)                                                                           \
  if (vectors == n)                                                                               \
  kopt_panel_$F(n, rows, kopt_min(KOPT_CHAIN_$F, depth - k), a + k * a_step, a_row, a_step,       \
                b + k * b_row + j, b_row, c + j, c_row, add || k, ahead)
#if KOPT_BLOCK > 2
      KOPT_COLUMNS(4);
      KOPT_COLUMNS(3);
#endif
      KOPT_COLUMNS(2);
      KOPT_COLUMNS(1);
#undef KOPT_COLUMNS
    }
}
