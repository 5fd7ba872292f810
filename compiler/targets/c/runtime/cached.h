/* kopt_dot for a `b` that the worker has in its cache. Only ragged rows are copied, into `room`. */
KOPT_INLINE void kopt_cached_$F(int64_t rows, int64_t columns, int64_t depth, const $T *a,
                                int64_t a_row, int64_t a_step, const $T *b, int64_t b_row, $T *c,
                                int64_t c_row, int add, void *room, kopt_ahead *ahead) {
  if (((uintptr_t)b | (uintptr_t)(columns | b_row) * sizeof *b) % KOPT_VECTOR_BYTES) {
    const int64_t padded = kopt_tiles(columns, 16) * 16 | 16;
    kopt_rows_$B(depth, columns, room, padded, b, b_row);
    b = room, b_row = padded;
  }
  kopt_dot_$F(rows, columns, depth, a, a_row, a_step, b, b_row, c, c_row, add, ahead);
}
