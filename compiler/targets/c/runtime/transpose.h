typedef $U kopt_eight_$B __attribute__((vector_size(8 * sizeof($U)), aligned(1), may_alias));
typedef $U kopt_one_$B __attribute__((aligned(1), may_alias));

/* Interleave single elements, then pairs, then halves. */
KOPT_INLINE void kopt_transpose_block_$B(kopt_one_$B *to, int64_t to_row, const char *from,
                                         int64_t apart) {
  kopt_eight_$B a[8], b[8];
  KOPT_UNROLL for (int i = 0; i < 8; i++) a[i] = *(const kopt_eight_$B *)(from + i * apart);
  KOPT_UNROLL for (int i = 0; i < 8; i += 2) {
    b[i] = KOPT_SHUFFLE(a[i], a[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    b[i + 1] = KOPT_SHUFFLE(a[i], a[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  KOPT_UNROLL for (int i = 0; i < 8; i += 2) {
    const int source = (i & 4) + (i & 2) / 2;
    a[i] = KOPT_SHUFFLE(b[source], b[source + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    a[i + 1] = KOPT_SHUFFLE(b[source], b[source + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
  KOPT_UNROLL for (int i = 0; i < 4; i++) {
    *(kopt_eight_$B *)(to + i * to_row) = KOPT_SHUFFLE(a[i], a[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    *(kopt_eight_$B *)(to + (i + 4) * to_row) = KOPT_SHUFFLE(a[i], a[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

/* to[j][i] = from[i][j]. The rows of `from` are `apart` bytes apart. */
KOPT_ROUTINE void kopt_transpose_bytes_$B(int64_t rows, int64_t columns, kopt_one_$B *to,
                                          int64_t to_row, const char *from, int64_t apart) {
  const int64_t whole_rows = rows & -8, whole_columns = columns & -8;
  /* The side whose rows lie further apart is the one to go along. */
  const int is_by_target = to_row * ($B / 8) > apart;
  for (int64_t outer = 0; outer < (is_by_target ? whole_columns : whole_rows); outer += 8)
    for (int64_t inner = 0; inner < (is_by_target ? whole_rows : whole_columns); inner += 8) {
      const int64_t i = is_by_target ? inner : outer, j = is_by_target ? outer : inner;
      kopt_transpose_block_$B(to + j * to_row + i, to_row, from + i * apart + j * ($B / 8), apart);
    }
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = i < whole_rows ? whole_columns : 0; j < columns; j++)
      to[j * to_row + i] = ((const kopt_one_$B *)(from + i * apart))[j];
}

KOPT_INLINE void kopt_transpose_$B(int64_t rows, int64_t columns, void *to, int64_t to_row,
                                   const void *from, int64_t from_row) {
  kopt_transpose_bytes_$B(rows, columns, to, to_row, from, from_row * ($B / 8));
}
