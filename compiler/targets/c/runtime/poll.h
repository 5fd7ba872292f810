/* A caller that can be interrupted defines these two, and then sets `fault` to end the call. */
#ifndef KOPT_WATCH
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
