/* What the workers of one kernel share: the next point of the grid, and how many of them are done. */
typedef struct { int64_t workers, next, finished; } kopt_team;

/* Workers take runs of points. The first are long, so that two seldom fault in the same large page,
 * and the last are short, to balance. */
KOPT_INLINE int kopt_take(kopt_team *team, int64_t points, int64_t *first, int64_t *end) {
  if (team->workers == 1) {
    *first = team->next, *end = team->next = points;
  } else {
    const int64_t left = kopt_max(0, points - __atomic_load_n(&team->next, __ATOMIC_RELAXED));
    const int64_t length = left / (8 * team->workers) + 1;
    *first = __atomic_fetch_add(&team->next, length, __ATOMIC_RELAXED);
    *end = kopt_min(*first + length, points);
  }
  return *first < points;
}
