/* Lets Python's signal handlers run during a long call, and end it by raising. launcher.py builds this
 * beside the kernels, and fills `kopt_python`. */
#include <stdint.h>

#ifdef _WIN32 /* windows.h takes longer to read than most kernels do to build. */
unsigned long long GetTickCount64(void);
void Sleep(unsigned long milliseconds);
static double kopt_seconds(void) { return 1e-3 * (double)GetTickCount64(); }
static void kopt_pause(int is_long) { Sleep(is_long); }
#else
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
static double kopt_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
static void kopt_pause(int is_long) {
  if (is_long) nanosleep(&(struct timespec){0, 200000}, 0);
  else sched_yield();
}
#endif

struct {
  unsigned long *main_thread, (*this_thread)(void);
  int (*lock)(void);
  void (*unlock)(int);
  int (*check_signals)(void);
  void (*fetch_error)(void **, void **, void **), (*restore_error)(void *, void *, void *);
} kopt_python;

const void *kopt_constants; /* For kept.h. */

enum { KOPT_INTERRUPTED = -3 };
static void *kopt_raised[3];

void kopt_raise_again(void) { kopt_python.restore_error(kopt_raised[0], kopt_raised[1], kopt_raised[2]); }

static _Thread_local int kopt_is_deaf;

void kopt_ignore_signals(int is_deaf) { kopt_is_deaf = is_deaf; }

/* Handlers run only on the main thread. It may have to wait for the interpreter, so it asks rarely. */
void kopt_watch(int64_t *fault) {
  static double asked;
  if (kopt_is_deaf) return;
  if (kopt_python.this_thread() != *kopt_python.main_thread || kopt_seconds() - asked < 0.2) return;
  if (__atomic_load_n(fault, __ATOMIC_RELAXED) == KOPT_INTERRUPTED) return;
  const int state = kopt_python.lock();
  if (kopt_python.check_signals()) {
    kopt_python.fetch_error(kopt_raised, kopt_raised + 1, kopt_raised + 2);
    __atomic_store_n(fault, KOPT_INTERRUPTED, __ATOMIC_RELAXED);
  }
  kopt_python.unlock(state);
  asked = kopt_seconds();
}

/* The first worker may be done long before the others, and OpenMP's own wait would be deaf. */
void kopt_watch_others(int64_t *finished, int others, int64_t *fault) {
  double since = 0;
  for (int64_t tries = 0; __atomic_load_n(finished, __ATOMIC_RELAXED) < others; tries++) {
    if (tries < 20000) continue;
    if (!since) since = kopt_seconds();
    kopt_pause(kopt_seconds() - since >= 0.02);
    kopt_watch(fault);
  }
}

/* New memory is otherwise faulted in 4 KB at a time, which can take longer than the kernels do. */
void kopt_ask_for_large_pages(char *memory, int64_t bytes) {
#ifdef MADV_HUGEPAGE
  const int64_t before = (int64_t)(-(uintptr_t)memory & 4095);
  if (bytes >= 1 << 22) madvise(memory + before, (size_t)(bytes - before), MADV_HUGEPAGE);
#endif
}
