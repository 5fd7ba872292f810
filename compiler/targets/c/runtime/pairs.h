/* Matrices of pairs are whole tiles of 16 by 16, and their rows fall in different cache sets. */
KOPT_INLINE int64_t kopt_pair_edge(int64_t count) { return kopt_tiles(count, 16) * 16; }
KOPT_INLINE int64_t kopt_pair_row(int64_t count) { return kopt_pair_edge(count) | 16; }

/* to[k / 2][x] = from[x][k], from[x][k + 1], where `from` has the strides `x_step` and `k_step`. */
KOPT_ROUTINE void kopt_pack_pairs(int64_t count, int64_t depth, kopt_pair *to, int64_t to_row,
                                  const uint16_t *from, int64_t x_step, int64_t k_step) {
  const int64_t whole = depth / 2;
  if (k_step == 1 && x_step % 2 == 0) {
    kopt_transpose_32(count, whole, to, to_row, from, x_step / 2);
  } else if (x_step == 1) {
    for (int64_t k = 0; k < whole; k++) {
      const uint16_t *const low = from + 2 * k * k_step, *const high = low + k_step;
      uint32_t *const row = (uint32_t *)to + k * to_row;
      KOPT_SIMD for (int64_t x = 0; x < count; x++) row[x] = low[x] | (uint32_t)high[x] << 16;
    }
  } else {
    for (int64_t x = 0; x < count; x++)
      for (int64_t k = 0; k < whole; k++) {
        const uint16_t *const low = from + x * x_step + 2 * k * k_step;
        to[k * to_row + x] = *low | (uint32_t)low[k_step] << 16;
      }
  }
  for (int64_t x = 0; x < count && depth % 2; x++)
    to[whole * to_row + x] = from[x * x_step + (depth - 1) * k_step];
}

#if (defined(__AMX_BF16__) || defined(__AMXBF16__)) && defined(__linux__)
/* Linux gives a process the tile registers only if it asks. The calls here keep no other state. */
KOPT_ROUTINE int kopt_may_use_tiles(void) {
  static int answer;
  if (!__atomic_load_n(&answer, __ATOMIC_RELAXED)) {
    long result = 158; /* arch_prctl(ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) */
    __asm__ volatile("syscall" : "+a"(result) : "D"(0x1023L), "S"(18L) : "rcx", "r11", "memory");
    __atomic_store_n(&answer, result == 0 ? 1 : -1, __ATOMIC_RELAXED);
  }
  return __atomic_load_n(&answer, __ATOMIC_RELAXED) > 0;
}
#define KOPT_TILES_START(shapes) __asm__ volatile("ldtilecfg (%0)" ::"r"(shapes) : "memory")
#define KOPT_TILES_STOP() __asm__ volatile("tilerelease")
#define KOPT_TILE_ZERO(n) __asm__ volatile("tilezero %%tmm" #n ::)
#define KOPT_TILE_LOAD(n, at, row)                                                                \
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #n ::"r"(at), "r"((int64_t)(row) * 4) : "memory")
#define KOPT_TILE_STORE(n, at, row)                                                               \
  __asm__ volatile("tilestored %%tmm" #n ", (%0,%1,1)" ::"r"(at), "r"((int64_t)(row) * 4) : "memory")
#define KOPT_TILE_ADD_PRODUCT(c, a, b) __asm__ volatile("tdpbf16ps %%tmm" #b ", %%tmm" #a ", %%tmm" #c ::)
#endif

#ifdef KOPT_TILES_START
/* AMX: blocks of 2 by 2 tiles. The factors have zeros beyond their depth, and c has whole tiles. */
KOPT_ROUTINE void kopt_dot_tiles(int64_t rows, int64_t columns, int64_t pairs, const kopt_pair *a,
                                 int64_t a_row, const kopt_pair *b, int64_t b_row, float *c,
                                 int64_t c_row, int add) {
  static const struct { uint8_t palette, unused[15]; uint16_t bytes[16]; uint8_t rows[16]; } shapes = {
      1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
  KOPT_TILES_START(&shapes);
  for (int64_t i = 0; i < rows; i += 32)
    for (int64_t j = 0; j < columns; j += 32) {
      const int is_tall = i + 16 < rows, is_wide = j + 16 < columns;
      float *const upper = c + i * c_row + j, *const lower = upper + is_tall * 16 * c_row;
#define KOPT_EACH_TILE(step)                                                                      \
  do {                                                                                            \
    step(0, upper, 4, 6);                                                                         \
    if (is_wide) step(1, upper + 16, 4, 7);                                                       \
    if (is_tall) step(2, lower, 5, 6);                                                            \
    if (is_tall && is_wide) step(3, lower + 16, 5, 7);                                            \
  } while (0)
#define KOPT_BEGIN(n, at, ...) do if (add) KOPT_TILE_LOAD(n, at, c_row); else KOPT_TILE_ZERO(n); while (0)
#define KOPT_MULTIPLY(n, at, left, right) KOPT_TILE_ADD_PRODUCT(n, left, right)
#define KOPT_END(n, at, ...) KOPT_TILE_STORE(n, at, c_row)
      KOPT_EACH_TILE(KOPT_BEGIN);
      for (int64_t k = 0; k < pairs; k += 16) {
        KOPT_TILE_LOAD(4, a + i * a_row + k, a_row);
        KOPT_TILE_LOAD(6, b + k * b_row + j, b_row);
        if (is_wide) KOPT_TILE_LOAD(7, b + k * b_row + j + 16, b_row);
        if (is_tall) KOPT_TILE_LOAD(5, a + (i + 16) * a_row + k, a_row);
        KOPT_EACH_TILE(KOPT_MULTIPLY);
      }
      KOPT_EACH_TILE(KOPT_END);
    }
  KOPT_TILES_STOP();
}
#endif

/* c = a b, or c += a b, where a and b have any strides. `room` holds both as pairs, and a twice. */
KOPT_ROUTINE void kopt_dot_bf16(int64_t rows, int64_t columns, int64_t depth, const uint16_t *a,
                                int64_t a_row, int64_t a_step, const uint16_t *b, int64_t b_row,
                                int64_t b_column, float *c, int64_t c_row, int add, void *room) {
  const int64_t pairs = (depth + 1) / 2, deep = kopt_pair_edge(pairs);
  const int64_t right_row = kopt_pair_row(columns), left_row = kopt_pair_row(rows);
  kopt_pair *const right = room, *const left = right + deep * right_row;
  const int is_paired = a_step == 1 && a_row % 2 == 0 && depth % 2 == 0;
  kopt_pack_pairs(columns, depth, right, right_row, b, b_column, b_row);
  if (!is_paired) kopt_pack_pairs(rows, depth, left, left_row, a, a_row, a_step);
#ifdef KOPT_TILES_START
  if (kopt_may_use_tiles()) {
    const int64_t tiled_row = kopt_pair_row(pairs);
    kopt_pair *const tiled = left + deep * left_row;
    if (!is_paired) kopt_transpose_32(pairs, rows, tiled, tiled_row, left, left_row);
    for (int64_t i = 0; i < rows; i++) {
      if (is_paired) memcpy(tiled + i * tiled_row, a + i * a_row, (size_t)pairs * 4);
      if (deep > pairs) memset(tiled + i * tiled_row + pairs, 0, (size_t)(deep - pairs) * 4);
    }
    memset(right + pairs * right_row, 0, (size_t)((deep - pairs) * right_row) * 4);
    kopt_dot_tiles(rows, columns, pairs, tiled, tiled_row, right, right_row, c, c_row, add);
    return;
  }
#endif
  kopt_dot_pairs(rows, columns, pairs, is_paired ? (const kopt_pair *)a : left,
                 is_paired ? a_row / 2 : 1, is_paired ? 1 : left_row, right, right_row, c, c_row, add);
}
