/* What the workers of one kernel share: the next point of the grid, and how many of them are done. */
typedef struct { int64_t workers, next, finished; } kopt_team;

/* Workers take runs of points: long enough to stream through memory, short enough to balance. */
KOPT_INLINE int kopt_take(kopt_team *team, int64_t points, int64_t *first, int64_t *end) {
  if (team->workers == 1) {
    *first = team->next, *end = team->next = points;
  } else {
    const int64_t length = points / (64 * team->workers) + 1;
    *first = __atomic_fetch_add(&team->next, length, __ATOMIC_RELAXED);
    *end = kopt_min(*first + length, points);
  }
  return *first < points;
}
