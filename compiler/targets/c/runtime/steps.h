/* The steps of a product's rows and columns, which are at most its tile's edges. They are even, and
 * while they can be they are shortened until each worker has as many tiles as the others. */
typedef struct { int64_t rows, columns; } kopt_steps;

KOPT_INLINE int64_t kopt_even_step(int64_t extent, int64_t count, int64_t unit, int64_t most) {
  return kopt_min(most, kopt_max(1, kopt_tiles(kopt_tiles(extent, kopt_max(1, count)), unit)) * unit);
}

KOPT_INLINE kopt_steps kopt_even_steps(int64_t rows, int64_t most_rows, int64_t columns,
                                       int64_t most_columns, int64_t others, int64_t workers) {
  enum { LEAST = 64 };
  int64_t down = kopt_tiles(rows, most_rows), across = kopt_tiles(columns, most_columns);
  for (int64_t tiles; (tiles = down * across * others) % workers && tiles < 8 * workers;) {
    const int64_t height = rows / (down + 1), width = columns / (across + 1);
    if (kopt_max(height, width) < LEAST) break;
    ++*(height >= width ? &down : &across);
  }
  return (kopt_steps){kopt_even_step(rows, down, 12, most_rows), kopt_even_step(columns, across, KOPT_VECTOR_BYTES == 64 ? 32 : 16, most_columns)};
}
