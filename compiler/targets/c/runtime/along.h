/* Leaves a vector of partial sums for each of `rows` rows and KOPT_BLOCK columns, `apart` apart. */
KOPT_INLINE void kopt_along_block_$F(const int rows, int64_t first, int64_t apart, int64_t columns,
                                     int64_t depth, const $W *a, int64_t a_row, const $T *b,
                                     int64_t b_column, kopt_vector_$V *parts) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($W) };
  const $T *own[KOPT_BLOCK];
  KOPT_UNROLL for (int j = 0; j < KOPT_BLOCK; j++) own[j] = b + kopt_min(first + j * apart, columns - 1) * b_column;
  const int64_t run = kopt_max(1, depth * (int64_t)sizeof *b);
  /* The next column of a long stream, or what follows all the short ones. */
  const int64_t ahead = run > KOPT_LONG_RUN ? 0 : (run >= 1024 ? 1 : kopt_max(columns, 4096 / run)) * b_column;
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
        if (!is_first) sums[i][j] += parts[(i * KOPT_BLOCK + j) * WIDTH];
        parts[(i * KOPT_BLOCK + j) * WIDTH] = sums[i][j];
      }
  } while (k + WIDTH <= depth);
}

/* c = a b, or c += a b, for a few rows. a and b stay in memory, contiguous along the summed axis. */
KOPT_ROUTINE void kopt_along_$F(int64_t rows, int64_t columns, int64_t depth, const $W *a,
                                int64_t a_row, const $T *b, int64_t b_column, $W *c, int64_t c_row,
                                int add) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($W) };
  /* Each stream has a share of the columns, so that it is one long run of memory. */
  const int64_t apart = (columns + KOPT_BLOCK - 1) / KOPT_BLOCK;
  for (int64_t first = 0; first < apart; first += WIDTH) {
    kopt_vector_$V parts[KOPT_FEW_ROWS * KOPT_BLOCK * WIDTH];
    const int64_t count = kopt_min(WIDTH, apart - first);
    for (int l = 0; l < count; l++)
      KOPT_EACH_FEW(i, rows, n, kopt_along_block_$F(n, first + l, apart, columns, depth, a + i * a_row, a_row,
                                                    b, b_column, parts + i * KOPT_BLOCK * WIDTH + l))
    for (int64_t at = 0; at < rows * KOPT_BLOCK; at++) {
      const int64_t i = at / KOPT_BLOCK, j = at % KOPT_BLOCK * apart + first;
      $W *const out = c + i * c_row + j;
      for (int64_t l = count; l < WIDTH; l++) parts[at * WIDTH + l] = (kopt_vector_$V){0};
      const kopt_vector_$V sums = kopt_sum_each_$V(parts + at * WIDTH);
      const int64_t valid = kopt_min(count, columns - j);
      if (valid == WIDTH && add) *(kopt_unaligned_$V *)out += sums;
      else if (valid == WIDTH) *(kopt_unaligned_$V *)out = sums;
      else for (int64_t l = 0; l < valid; l++) out[l] = add ? out[l] + sums[l] : sums[l];
      for (int64_t l = 0; l < valid && depth % WIDTH; l++) {
        $W rest = 0;
        for (int64_t k = depth - depth % WIDTH; k < depth; k++)
          rest = KOPT_FMA_$V(a[i * a_row + k], kopt_element_$F(b[(j + l) * b_column + k]), rest);
        out[l] += rest;
      }
    }
  }
}
