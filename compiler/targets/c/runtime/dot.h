/* kopt_blocks for an `a` with any strides. */
KOPT_ROUTINE void kopt_dot_$F(int64_t rows, int64_t columns, int64_t depth, const $A *a,
                              int64_t a_row, int64_t a_step, const $A *b, int64_t b_row, $T *c,
                              int64_t c_row, int add, kopt_ahead *ahead) {
  kopt_blocks_$F(0, rows, columns, depth, a, (kopt_left){a_row, a_step, 0, 0}, b, b_row, c, c_row, add, ahead);
}
