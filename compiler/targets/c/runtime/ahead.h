/* A tile that is read soon. Each block of a product fetches some lines of it between its steps,
 * since a burst would stall. A list of tiles ends with one that has no rows. */
typedef struct { uintptr_t at; int64_t rows, stride, bytes, done; } kopt_ahead;
#define KOPT_AHEAD(tile, next, rows, stride, columns)                                             \
  kopt_tile_ahead((uintptr_t)(tile) + (uintptr_t)(next) * sizeof *(tile), rows,                   \
                  (stride) * (int64_t)sizeof *(tile), (columns) * (int64_t)sizeof *(tile))

KOPT_INLINE kopt_ahead kopt_tile_ahead(uintptr_t at, int64_t rows, int64_t stride, int64_t bytes) {
  if (stride == bytes) return (kopt_ahead){at, kopt_tiles(rows * bytes, 64), 64, 64, 0};
  return (kopt_ahead){at, rows, stride, bytes + (stride % 64 ? 63 : (int64_t)(at % 64)), 0};
}

typedef struct { uintptr_t at, stride; } kopt_lines;

/* The next `count` lines down a column, or of a tile with fewer rows, all of the next row. */
KOPT_INLINE kopt_lines kopt_next_lines(kopt_ahead *tile, int64_t count, const void *cached) {
  while (tile && tile->rows && tile->bytes <= 0) tile++;
  if (!tile || !tile->rows || !count) return (kopt_lines){(uintptr_t)cached, 0};
  if (tile->rows < count) {
    const kopt_lines row = {tile->at + (uintptr_t)(tile->done * tile->stride), (uint32_t)(tile->bytes + count) / (uint32_t)count};
    if (++tile->done >= tile->rows) tile->bytes = 0;
    return row;
  }
  const uintptr_t at = tile->at + (uintptr_t)(kopt_min(tile->done, tile->rows - count) * tile->stride);
  if ((tile->done += count) >= tile->rows) tile->done = 0, tile->at += 64, tile->bytes -= 64;
  return (kopt_lines){at, (uintptr_t)tile->stride};
}
