/* A byte as a word holds it, after `shift` is added. */
KOPT_INLINE uint32_t kopt_field(int8_t byte, int32_t mask, int32_t shift) {
  return (uint32_t)((byte & mask) + shift) & (KOPT_WORD_TERMS == 4 ? 0xff : 0xffff);
}

/* to[x][k / terms], from lines that are contiguous along k. Zeros fill the last word. */
KOPT_INLINE void kopt_words_along(int64_t count, int64_t depth, kopt_word *to, int64_t to_row,
                                  const int8_t *from, int64_t x_step, int32_t mask, int32_t shift) {
  typedef uint16_t half __attribute__((may_alias));
  for (int64_t x = 0; x < count; x++, to += to_row, from += x_step) {
    to[(depth - 1) / KOPT_WORD_TERMS] = 0;
    if (KOPT_WORD_TERMS == 4) {
      KOPT_SIMD for (int64_t k = 0; k < depth; k++) ((uint8_t *)to)[k] = (uint8_t)kopt_field(from[k], mask, shift);
    } else {
      KOPT_SIMD for (int64_t k = 0; k < depth; k++) ((half *)to)[k] = (uint16_t)(from[k] & mask);
    }
  }
}

/* to[k / terms][x], from any strides. */
KOPT_INLINE void kopt_words_across(int64_t count, int64_t depth, kopt_word *to, int64_t to_row, const int8_t *from,
                                   const int64_t x_step, int64_t k_step, int32_t mask, int32_t shift) {
  for (int64_t k = 0; k < depth; k += KOPT_WORD_TERMS, to += to_row, from += KOPT_WORD_TERMS * k_step) {
    const int64_t terms = kopt_min(KOPT_WORD_TERMS, depth - k);
    const int64_t second = kopt_min(1, terms - 1) * k_step, third = kopt_min(2, terms - 1) * k_step, last = (terms - 1) * k_step;
    const uint32_t kept = ~0u >> 32 / KOPT_WORD_TERMS * (KOPT_WORD_TERMS - terms);
#define KOPT_FIELD(at, bit) kopt_field(from[x * x_step + (at)], mask, shift) << (bit)
    KOPT_SIMD for (int64_t x = 0; x < count; x++)
      to[x] = kept & (KOPT_WORD_TERMS == 4 ? KOPT_FIELD(0, 0) | KOPT_FIELD(second, 8) | KOPT_FIELD(third, 16) | KOPT_FIELD(last, 24)
                                           : KOPT_FIELD(0, 0) | KOPT_FIELD(second, 16));
#undef KOPT_FIELD
  }
}

/* Gives whether they lie along the summed axis. */
KOPT_ROUTINE int kopt_pack_words(int64_t count, int64_t depth, kopt_word *to, int64_t along, int64_t across, const int8_t *from,
                                 int64_t x_step, int64_t k_step, int is_unsigned, int32_t shift) {
  const int32_t mask = is_unsigned ? 255 : -1;
  if (k_step == 1) kopt_words_along(count, depth, to, along, from, x_step, mask, shift);
  else if (x_step == 1) kopt_words_across(count, depth, to, across, from, 1, k_step, mask, shift);
  else kopt_words_across(count, depth, to, across, from, x_step, k_step, mask, shift);
  return k_step == 1;
}

/* c = a b, or c += a b, modulo 2^32. A factor that the instruction cannot take is shifted by 128,
 * and the sums of the other's lines make up for that. */
KOPT_ROUTINE void kopt_bytes_i8(int64_t rows, int64_t columns, int64_t depth, const int8_t *a,
                                int64_t a_row, int64_t a_step, const int8_t *b, int64_t b_row,
                                int64_t b_column, int32_t *c, int64_t c_row, int add, void *room,
                                int a_is_unsigned, int b_is_unsigned) {
  enum { PANEL = KOPT_BLOCK * KOPT_VECTOR_BYTES / 4, ONES = 0x01010101 };
  const int64_t words = kopt_tiles(depth, KOPT_WORD_TERMS), along = kopt_tiles(words, 16) * 16 | 16;
  const int32_t a_shift = KOPT_WORD_TERMS == 4 ? 128 * (KOPT_FIRST_IS_UNSIGNED - a_is_unsigned) : 0;
  const int32_t b_shift = KOPT_WORD_TERMS == 4 ? -128 * b_is_unsigned : 0;
  kopt_word *const right = room, *const lines = right + along * PANEL, *const left = lines + along * PANEL;
  const int is_along = kopt_pack_words(rows, depth, left, along, rows, a, a_row, a_step, a_is_unsigned, a_shift);
  const int64_t left_row = is_along ? along : 1, left_step = is_along ? 1 : rows;
  const kopt_word ones = ONES;
  for (int64_t j = 0; j < columns; j += PANEL) {
    const int64_t width = kopt_min(PANEL, columns - j);
    if (kopt_pack_words(width, depth, b_row == 1 ? lines : right, along, PANEL, b + j * b_column, b_column, b_row, b_is_unsigned, b_shift))
      kopt_transpose_32(width, words, right, PANEL, lines, along);
    kopt_dot_words(rows, width, words, left, left_row, left_step, right, PANEL, c + j, c_row, add, 0);
    if (!a_shift) continue;
    _Alignas(64) int32_t sums[PANEL];
    kopt_dot_words(1, width, words, &ones, 0, 0, right, PANEL, sums, PANEL, 0, 0);
    for (int64_t i = 0; i < rows; i++)
      KOPT_SIMD for (int64_t l = 0; l < width; l++) c[i * c_row + j + l] -= a_shift * sums[l];
  }
  for (int64_t i = 0; i < rows && b_shift; i++) {
    const int32_t mask = a_is_unsigned ? 255 : -1;
    int32_t sum = 0;
    _Pragma("omp simd reduction(+ : sum)") for (int64_t k = 0; k < depth; k++) sum += a[i * a_row + k * a_step] & mask;
    KOPT_SIMD for (int64_t l = 0; l < columns; l++) c[i * c_row + l] -= b_shift * sum;
  }
}
