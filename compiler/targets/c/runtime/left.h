/* Where a product's first factor has its rows and its terms: evenly apart, or as two lists say. */
typedef struct { int64_t row, step; const int64_t *rows, *steps; } kopt_left;

/* A short rest is taken along with the last chain. */
KOPT_INLINE int64_t kopt_next_chain(int64_t depth, int64_t chain) { return 2 * depth <= 3 * chain ? depth : chain; }
