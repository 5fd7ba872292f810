/* All of a constant `b` as panels, which the first to ask packs. Nobody waits for that, and a product
 * of many rows gains nothing: both get null. */
KOPT_ROUTINE const $T *kopt_kept_$F(int64_t rows, int64_t columns, int64_t depth, const $T *b,
                                    int64_t b_row, int64_t b_column) {
  enum { PANEL = KOPT_PANEL_$F };
  kopt_copies *const copies = rows <= KOPT_FEW_PACKED_$F && columns && depth ? kopt_copies_of(b) : 0;
  if (!copies) return 0;
  const int64_t bytes = kopt_aligned(kopt_tiles(columns, PANEL) * PANEL * depth * (int64_t)sizeof *b) + (int64_t)sizeof(kopt_copy);
  const kopt_copy wanted = {{(int64_t)(uintptr_t)b, columns, depth, b_row, b_column, sizeof *b, PANEL}, bytes};
  const int64_t used = __atomic_load_n(&copies->used, __ATOMIC_ACQUIRE);
  kopt_copy *copy = (kopt_copy *)(copies + 1);
  for (int64_t at = 0; at < used; at += copy->bytes, copy = (kopt_copy *)((char *)copy + copy->bytes))
    if (!memcmp(&copy->of, &wanted.of, sizeof wanted.of)) return (const $T *)(copy + 1);
  if (used + bytes > copies->room || __atomic_exchange_n(&copies->is_busy, 1, __ATOMIC_ACQUIRE)) return 0;
  const int is_first = __atomic_load_n(&copies->used, __ATOMIC_RELAXED) == used;
  if (is_first) {
    *copy = wanted;
    for (int64_t j = 0; j < columns; j += 4 * PANEL)
      kopt_pack_panels_$F(kopt_min(4 * PANEL, columns - j), depth, ($T *)(copy + 1) + j * depth, b + j * b_column, b_row, b_column);
    __atomic_store_n(&copies->used, used + bytes, __ATOMIC_RELEASE);
  }
  __atomic_store_n(&copies->is_busy, 0, __ATOMIC_RELEASE);
  return is_first ? (const $T *)(copy + 1) : 0;
}
