KOPT_INLINE void kopt_across_block_$F(const int rows, const int vectors, int64_t depth, const $W *a,
                                      int64_t a_row, int64_t a_step, const $T *b, int64_t b_row,
                                      $W *c, int64_t c_row, int64_t ahead) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($W) };
  kopt_vector_$V sums[4][KOPT_BLOCK] = {{{0}}};
  for (int64_t k = 0; k < depth; k++, a += a_step, b += b_row) {
    kopt_vector_$V across[KOPT_BLOCK];
    KOPT_UNROLL for (int j = 0; j < vectors; j++) {
      if (j * WIDTH * sizeof *b % 64 == 0) KOPT_PREFETCH(b + j * WIDTH, ahead);
      across[j] = kopt_load_$F(b + j * WIDTH);
    }
    KOPT_UNROLL for (int i = 0; i < rows; i++)
      KOPT_UNROLL for (int j = 0; j < vectors; j++) KOPT_ADD_PRODUCT_$V(sums[i][j], a[i * a_row], across[j]);
  }
  KOPT_UNROLL for (int i = 0; i < rows; i++)
    KOPT_UNROLL for (int j = 0; j < vectors; j++) ((kopt_vector_$V *)(c + i * c_row))[j] += sums[i][j];
}

/* c = a b, or c += a b, for a few rows. b stays in memory, and its rows are read a few at a time.
 * To add, it first sums in `room`, so that c grows by one term and not by many. */
KOPT_ROUTINE void kopt_across_$F(int64_t rows, int64_t columns, int64_t depth, const $W *a,
                                 int64_t a_row, int64_t a_step, const $T *b, int64_t b_row, $W *out,
                                 int64_t out_row, int add, void *room) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($W) };
  $W *const c = add ? room : out;
  const int64_t c_row = add ? kopt_tiles(columns, 16) * 16 | 16 : out_row;
  const int64_t ahead = 2 * columns * sizeof *b > KOPT_LONG_RUN ? 0 : KOPT_STREAMS * b_row;
  for (int64_t i = 0; i < rows; i++) memset(c + i * c_row, 0, (size_t)columns * sizeof *c);
  for (int64_t k = 0; k < depth; k += KOPT_STREAMS) {
    const int64_t steps = kopt_min(KOPT_STREAMS, depth - k);
    const $W *const left = a + k * a_step;
    const $T *const right = b + k * b_row;
    int64_t j = 0;
#define KOPT_COLUMNS(vectors)                                                                     \
  for (; j + vectors * WIDTH <= columns; j += vectors * WIDTH)                                    \
  KOPT_EACH_FEW(i, rows, n, kopt_across_block_$F(n, vectors, steps, left + i * a_row, a_row,      \
                                                 a_step, right + j, b_row, c + i * c_row + j, c_row, ahead))
    KOPT_COLUMNS(KOPT_BLOCK)
    KOPT_COLUMNS(1)
#undef KOPT_COLUMNS
    for (int64_t i = 0; i < rows && columns % WIDTH; i++) {
      $W rest[WIDTH] = {0};
      for (int64_t step = 0; step < steps; step++)
        KOPT_SIMD for (int64_t l = j; l < columns; l++)
          rest[l - j] = KOPT_FMA_$V(left[i * a_row + step * a_step], kopt_element_$F(right[step * b_row + l]), rest[l - j]);
      for (int64_t l = j; l < columns; l++) c[i * c_row + l] += rest[l - j];
    }
  }
  for (int64_t i = 0; i < rows && add; i++)
    KOPT_SIMD for (int64_t l = 0; l < columns; l++) out[i * out_row + l] += c[i * c_row + l];
}
