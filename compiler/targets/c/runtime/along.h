/* Leaves a vector of partial sums for each of `rows` rows and KOPT_BLOCK columns from `first`. */
KOPT_INLINE void kopt_along_block_$F(const int rows, int64_t first, int64_t columns, int64_t depth,
                                     const $W *a, int64_t a_row, const $T *b, int64_t b_column,
                                     kopt_vector_$V *parts) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($W) };
  const $T *own[KOPT_BLOCK];
  KOPT_UNROLL for (int j = 0; j < KOPT_BLOCK; j++) own[j] = b + kopt_min(first + j, columns - 1) * b_column;
  const int64_t run = kopt_max(1, depth * (int64_t)sizeof *b);
  const int64_t ahead = run > KOPT_LONG_RUN ? 0 : kopt_max(KOPT_BLOCK, 4096 / run) * b_column;
  int64_t k = 0;
  do { /* Short chains keep the error small. */
    kopt_vector_$V sums[4][KOPT_BLOCK] = {{{0}}};
    const int is_first = k == 0;
    for (const int64_t end = kopt_min(depth, k + 64 * WIDTH); k + WIDTH <= end; k += WIDTH) {
      kopt_vector_$V along[KOPT_BLOCK];
      KOPT_UNROLL for (int j = 0; j < KOPT_BLOCK; j++) {
        KOPT_PREFETCH(own[j] + k, ahead);
        along[j] = kopt_load_$F(own[j] + k);
      }
      KOPT_UNROLL for (int i = 0; i < rows; i++) {
        const kopt_vector_$V left = *(const kopt_unaligned_$V *)(a + i * a_row + k);
        KOPT_UNROLL for (int j = 0; j < KOPT_BLOCK; j++) sums[i][j] = kopt_fma_$V(left, along[j], sums[i][j]);
      }
    }
    KOPT_UNROLL for (int i = 0; i < rows; i++)
      KOPT_UNROLL for (int j = 0; j < KOPT_BLOCK; j++) {
        if (!is_first) sums[i][j] += parts[i * WIDTH + j];
        parts[i * WIDTH + j] = sums[i][j];
      }
  } while (k + WIDTH <= depth);
}

/* c = a b, or c += a b, for a few rows. a and b stay in memory, contiguous along the summed axis. */
KOPT_ROUTINE void kopt_along_$F(int64_t rows, int64_t columns, int64_t depth, const $W *a,
                                int64_t a_row, const $T *b, int64_t b_column, $W *c, int64_t c_row,
                                int add) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($W) };
  for (int64_t j = 0; j < columns; j += WIDTH) {
    kopt_vector_$V parts[KOPT_FEW_ROWS * WIDTH + KOPT_BLOCK];
    for (int first = 0; first < WIDTH; first += KOPT_BLOCK)
      KOPT_EACH_FEW(i, rows, n, kopt_along_block_$F(n, j + first, columns, depth, a + i * a_row, a_row,
                                                    b, b_column, parts + i * WIDTH + first))
    for (int64_t i = 0; i < rows; i++) {
      kopt_vector_$V *const out = (kopt_vector_$V *)(c + i * c_row + j);
      kopt_vector_$V sums = kopt_sum_each_$V(parts + i * WIDTH);
      if (add) sums += *out;
      *out = sums;
      for (int64_t l = j; l < kopt_min(j + WIDTH, columns) && depth % WIDTH; l++) {
        $W rest = 0;
        for (int64_t k = depth - depth % WIDTH; k < depth; k++)
          rest = KOPT_FMA_$V(a[i * a_row + k], kopt_element_$F(b[l * b_column + k]), rest);
        c[i * c_row + l] += rest;
      }
    }
  }
}
