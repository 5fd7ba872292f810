/* Matrices of pairs are whole tiles of 16 by 16, and their rows fall in different cache sets. */
KOPT_INLINE int64_t kopt_pair_edge(int64_t count) { return kopt_tiles(count, 16) * 16; }
KOPT_INLINE int64_t kopt_pair_row(int64_t count) { return kopt_pair_edge(count) | 16; }

/* to[k / 2][x] = from[x][k], from[x][k + 1], where `from` has the strides `x_step` and `k_step`. */
KOPT_ROUTINE void kopt_pack_pairs(int64_t count, int64_t depth, kopt_pair *to, int64_t to_row,
                                  const uint16_t *from, int64_t x_step, int64_t k_step) {
  enum { WIDTH = KOPT_VECTOR_BYTES / 4 };
  const int64_t whole = depth / 2;
  if (k_step == 1) {
    kopt_transpose_bytes_32(count, whole, to, to_row, (const char *)from, 2 * x_step);
  } else if (x_step == 1) {
    for (int64_t k = 0; k < whole; k++) {
      const uint16_t *const low = from + 2 * k * k_step, *const high = low + k_step;
      kopt_pair *const row = to + k * to_row;
      int64_t x = 0;
      for (; x + WIDTH <= count; x += WIDTH)
        *(kopt_lanes_f32 *)(row + x) =
            (kopt_lanes_f32)kopt_load_bf16(low + x) >> 16 | (kopt_lanes_f32)kopt_load_bf16(high + x);
      for (; x < count; x++) row[x] = low[x] | (uint32_t)high[x] << 16;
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
KOPT_ROUTINE void kopt_pairs_bf16(int64_t rows, int64_t columns, int64_t depth, const uint16_t *a,
                                int64_t a_row, int64_t a_step, const uint16_t *b, int64_t b_row,
                                int64_t b_column, float *c, int64_t c_row, int add, void *room,
                                kopt_ahead *ahead) {
  const int64_t pairs = (depth + 1) / 2, deep = kopt_pair_edge(pairs), copy_row = kopt_pair_row(pairs);
  const int64_t right_row = kopt_pair_row(columns), across_row = kopt_pair_row(rows);
  kopt_pair *const right = room, *const across = right + deep * right_row;
  kopt_pair *const copy = across + deep * across_row;
  const kopt_pair *left = (const kopt_pair *)a;
  int64_t left_row = a_row / 2, left_step = 1;
  int has_tiles = 0;
#ifdef KOPT_TILES_START
  has_tiles = kopt_may_use_tiles();
#endif
  if (a_step != 1) {
    kopt_pack_pairs(rows, depth, across, across_row, a, a_row, a_step);
    left = across, left_row = 1, left_step = across_row;
  }
  if (has_tiles || (a_step == 1 && (a_row % 2 || depth % 2))) {
    if (a_step != 1) kopt_transpose_32(pairs, rows, copy, copy_row, across, across_row);
    for (int64_t i = 0; i < rows; i++) {
      uint16_t *const row = (uint16_t *)(copy + i * copy_row);
      if (a_step == 1) memcpy(row, a + i * a_row, (size_t)depth * 2);
      if (2 * deep > depth) memset(row + depth, 0, (size_t)(2 * deep - depth) * 2);
    }
    left = copy, left_row = copy_row, left_step = 1;
  }
#ifdef KOPT_TILES_START
  if (has_tiles) {
    kopt_pack_pairs(columns, depth, right, right_row, b, b_column, b_row);
    memset(right + pairs * right_row, 0, (size_t)((deep - pairs) * right_row) * 4);
    kopt_dot_tiles(rows, columns, pairs, left, left_row, right, right_row, c, c_row, add);
    return;
  }
#endif
  enum { PANEL = KOPT_BLOCK * KOPT_VECTOR_BYTES / 4 };
  const int64_t panel_row = kopt_min(PANEL, kopt_pair_edge(columns));
  for (int64_t j = 0; j < columns; j += PANEL) {
    const int64_t width = kopt_min(PANEL, columns - j);
    kopt_pack_pairs(width, depth, right, panel_row, b + j * b_column, b_column, b_row);
    kopt_dot_pairs(rows, width, pairs, left, left_row, left_step, right, panel_row, c + j, c_row, add, ahead);
  }
}
