/* A tile that the next iteration will read. A product fetches a few rows of it before each block.
 * A list of them ends with one that has no bytes. */
typedef struct { uintptr_t at; int64_t rows, stride, bytes, each; } kopt_ahead;
#define KOPT_AHEAD(tile, next, rows, stride, columns)                                             \
  {(uintptr_t)(tile) + (uintptr_t)(next) * sizeof *(tile), rows,                                  \
   (stride) * (int64_t)sizeof *(tile), (columns) * (int64_t)sizeof *(tile), 0}

/* The outermost caller decides. */
KOPT_INLINE void kopt_share_ahead(kopt_ahead *tile, int64_t blocks) {
  for (; tile && tile->bytes && !tile->each; tile++)
    tile->each = kopt_tiles(tile->rows, kopt_max(1, blocks));
}

KOPT_ROUTINE void kopt_fetch_ahead(kopt_ahead *tile) {
  for (; tile->bytes; tile++)
    for (int64_t n = kopt_min(tile->each, tile->rows); n; n--, tile->rows--, tile->at += (uintptr_t)tile->stride)
      for (uintptr_t line = tile->at & -(uintptr_t)64; line < tile->at + (uintptr_t)tile->bytes; line += 64)
        __builtin_prefetch((const void *)line, 0, 2);
}
