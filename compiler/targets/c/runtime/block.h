/* One register block. Unless `pace` is 0, it takes so many steps at once, and fetches a line for each
 * such run. If it is negative, `a` streams from memory, and each row fetches the one so many below.
 * The first four arguments are constants wherever this is inlined. */
KOPT_INLINE void kopt_block_$F(const int is_listed, const int rows, const int vectors, const int pace,
                               int64_t depth, const $A *a, kopt_left left, const $A *b, int64_t b_row,
                               $T *c, int64_t c_row, int add, kopt_ahead *ahead) {
  kopt_vector_$V sums[12][KOPT_BLOCK] = {{{0}}};
  const $A *listed[12];
  int64_t row[12];
  KOPT_UNROLL for (int i = 0; i < rows; i++) {
    row[i] = i * left.row, listed[i] = is_listed ? a + left.rows[i] : a;
#if defined(__aarch64__) /* Or clang would step one pointer from row to row, and wait for each step. */
    __asm__("" : "+r"(row[i]));
#else /* Or a compiler would add up each address apart. */
    if (is_listed) __asm__("" : "+r"(listed[i]));
#endif
  }
#define KOPT_DEPTH_STEP()                                                                         \
  do {                                                                                            \
    kopt_vector_$V across[KOPT_BLOCK];                                                            \
    const int64_t at = is_listed ? *left.steps++ : 0;                                             \
    KOPT_UNROLL for (int j = 0; j < vectors; j++) across[j] = ((const kopt_vector_$V *)b)[j];     \
    KOPT_UNROLL for (int i = 0; i < rows; i++)                                                    \
      KOPT_UNROLL for (int j = 0; j < vectors; j++)                                               \
        KOPT_ADD_PRODUCT_$F(sums[i][j], is_listed ? listed[i][at] : a[row[i]], across[j]);        \
    a += left.step, b += b_row, depth--;                                                          \
  } while (0)
  while (pace < 0 && depth >= 16) {
    KOPT_UNROLL for (int i = 0; i < rows; i++)
      KOPT_UNROLL for (int at = 0; at < 16; at += 64 / sizeof *a)
        __builtin_prefetch((const void *)((uintptr_t)(a + at) + (uintptr_t)(row[i] - pace * left.row) * sizeof *a), 0, 2);
    _Pragma("GCC unroll 4") for (int step = 0; step < 16; step++) KOPT_DEPTH_STEP();
  }
  if (pace > 0)
    for (kopt_lines lines = kopt_next_lines(ahead, depth / pace, b); depth >= pace; lines.at += lines.stride) {
      if (!is_listed) __builtin_prefetch((const void *)lines.at, 0, 2);
      KOPT_UNROLL for (int step = 0; step < pace; step++) KOPT_DEPTH_STEP();
    }
  _Pragma("GCC unroll 1") while (depth > 0) KOPT_DEPTH_STEP();
#undef KOPT_DEPTH_STEP
  if (add)
    KOPT_UNROLL for (int i = 0; i < rows; i++)
      KOPT_UNROLL for (int j = 0; j < vectors; j++) sums[i][j] += ((kopt_unaligned_$V *)(c + i * c_row))[j];
  KOPT_UNROLL for (int i = 0; i < rows; i++)
    KOPT_UNROLL for (int j = 0; j < vectors; j++) ((kopt_unaligned_$V *)(c + i * c_row))[j] = sums[i][j];
}

KOPT_INLINE void kopt_panel_$F(const int is_listed, const int vectors, int64_t rows, int64_t depth,
                               const $A *a, kopt_left left, const $A *b, int64_t b_row, $T *c,
                               int64_t c_row, int add, kopt_ahead *ahead) {
#define KOPT_ROWS(n, pace, also)                                                                  \
  for (; rows >= n && (also); rows -= n, a += n * left.row, left.rows = is_listed ? left.rows + n : 0, c += n * c_row) \
    kopt_block_$F(is_listed, n, vectors, pace, depth, a, left, b, b_row, c, c_row, add, ahead);
  if (2 * vectors <= KOPT_BLOCK && KOPT_BLOCK > 2) { /* A narrow block has registers for more rows. */
    KOPT_ROWS(8, 2, 1)
  } else { /* A block of 2 rows would wait for its sums. */
    KOPT_ROWS(6, 2 * (vectors == KOPT_BLOCK), rows != 8)
  }
  KOPT_ROWS(4, 0, 1)
  KOPT_ROWS(2, 0, 1)
  KOPT_ROWS(1, 0, 1)
#undef KOPT_ROWS
}

/* c = a b, or c += a b. Rows of b are aligned, and they and those of c are padded to vectors.
 * A panel of b serves so many rows of `a` as stay in the second cache. */
KOPT_INLINE void kopt_blocks_$F(const int is_listed, int64_t rows, int64_t columns, int64_t depth,
                                const $A *a, kopt_left left, const $A *b, int64_t b_row, $T *c,
                                int64_t c_row, int add, kopt_ahead *ahead) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T), HEIGHT = 96 };
  const int64_t padded = kopt_tiles(columns, WIDTH) * WIDTH;
  /* Only scratch has padding. Leftovers in it could be subnormal, and so very slow. */
  if (padded > columns)
    for (int64_t k = 0; k < depth; k++)
      memset(($A *)b + k * b_row + columns, 0, (size_t)(padded - columns) * sizeof($T));
  for (int64_t k = 0, chain; k < depth; k += chain) {
    chain = kopt_next_chain(depth - k, KOPT_CHAIN_$F);
    for (int64_t i = 0, height; i < rows; i += height) {
      height = rows - i < 2 * HEIGHT ? rows - i : HEIGHT;
      const kopt_left part = {left.row, left.step, is_listed ? left.rows + i : 0, is_listed ? left.steps + k : 0};
      for (int64_t j = 0, vectors; j < padded; j += vectors * WIDTH) {
        /* A last panel of one vector would wait for its sums, so those before it give it some. */
        const int64_t rest = (padded - j) / WIDTH;
        vectors = kopt_min(rest, rest == 5 || rest == 6 || rest == 9 ? kopt_min(3, KOPT_BLOCK) : KOPT_BLOCK);
#define KOPT_COLUMNS(n)                                                                           \
  if (vectors == n)                                                                               \
  kopt_panel_$F(is_listed, n, height, chain, a + i * left.row + k * left.step, part,              \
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
}
