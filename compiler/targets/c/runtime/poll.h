/* A caller that can be interrupted has these two, which set `fault` to end the call. */
#ifdef KOPT_WATCHED
void kopt_watch(int64_t *fault), kopt_watch_others(int64_t *finished, int others, int64_t *fault);
#define KOPT_WATCH kopt_watch
#define KOPT_WATCH_OTHERS(finished, fault)                                                        \
  (omp_get_thread_num() ? (void)__atomic_fetch_add(finished, 1, __ATOMIC_RELAXED)                 \
                        : kopt_watch_others(finished, omp_get_num_threads() - 1, fault))
#else
#define KOPT_WATCH(fault) (void)0
#define KOPT_WATCH_OTHERS(finished, fault) (void)0
#endif

/* Loops spend `fuel` by the element, so they look for a reason to stop every few milliseconds. */
enum { KOPT_FUEL = 1 << 22 };
#define KOPT_POLL(cost)                                                                           \
  if (__builtin_expect((fuel -= (cost)) < 0, 0) && (fuel = KOPT_FUEL, kopt_must_stop(fault))) goto failed

KOPT_ROUTINE int kopt_must_stop(int64_t *fault) {
  KOPT_WATCH(fault);
  return __atomic_load_n(fault, __ATOMIC_RELAXED) != 0;
}
