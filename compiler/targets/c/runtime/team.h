/* What the workers of one launch share: the next point of the grid, and how many of them are done. */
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

/* A team takes microseconds to start, even a team of one, so small work gets none. */
#define KOPT_LAUNCH(tiles, work, kernel, arena, ...)                                              \
  do {                                                                                            \
    kopt_team team_ = {1, 0, 0};                                                                  \
    if ((tiles) > 1 && threads > 1 && (work) > 65536) {                                           \
      team_.workers = threads;                                                                    \
      _Pragma("omp parallel num_threads(threads)") {                                              \
        kernel(&team_, threads, arena + omp_get_thread_num() * KOPT_WORKER_BYTES, __VA_ARGS__);   \
        KOPT_WATCH_OTHERS(&team_.finished, fault);                                                \
      }                                                                                           \
    } else {                                                                                      \
      kernel(&team_, threads, arena, __VA_ARGS__);                                                \
    }                                                                                             \
  } while (0)
