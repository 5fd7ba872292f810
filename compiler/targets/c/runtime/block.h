/* One register block, which fetches a line in every `pace` steps unless that is 0. The first three
 * arguments are constants wherever this is inlined. */
KOPT_INLINE void kopt_block_$F(const int rows, const int vectors, const int pace, int64_t depth,
                               const $A *a, int64_t a_row, int64_t a_step, const $A *b, int64_t b_row,
                               $T *c, int64_t c_row, int add, kopt_ahead *ahead) {
  kopt_vector_$V sums[12][KOPT_BLOCK] = {{{0}}};
  int64_t row[12];
  KOPT_UNROLL for (int i = 0; i < rows; i++) {
    row[i] = i * a_row;
#if defined(__aarch64__) /* Or clang would step one pointer from row to row, and wait for each step. */
    __asm__("" : "+r"(row[i]));
#endif
  }
#define KOPT_DEPTH_STEP()                                                                         \
  do {                                                                                            \
    kopt_vector_$V across[KOPT_BLOCK];                                                            \
    KOPT_UNROLL for (int j = 0; j < vectors; j++) across[j] = ((const kopt_vector_$V *)b)[j];     \
    KOPT_UNROLL for (int i = 0; i < rows; i++)                                                    \
      KOPT_UNROLL for (int j = 0; j < vectors; j++) KOPT_ADD_PRODUCT_$F(sums[i][j], a[row[i]], across[j]); \
    a += a_step, b += b_row, depth--;                                                             \
  } while (0)
  if (pace)
    for (kopt_lines lines = kopt_next_lines(ahead, depth / pace, b); depth >= pace; lines.at += lines.stride) {
      __builtin_prefetch((const void *)lines.at, 0, 2);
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
