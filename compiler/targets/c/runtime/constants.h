/* A constant's memory is followed by its packed copies. Only a caller in Python has any.
 * Each of these headers is a cache line. */
typedef struct { int64_t room, used, is_busy, unused[5]; } kopt_copies;
typedef struct { struct { int64_t at, columns, depth, row, column, item, panel; } of; int64_t bytes; } kopt_copy;

#ifdef KOPT_WATCHED
extern const void *kopt_constants;
#endif

/* Another thread may give a row to another constant meanwhile, and first clears its end. */
KOPT_INLINE kopt_copies *kopt_copies_of(const void *matrix) {
#ifdef KOPT_WATCHED
  const uintptr_t (*const table)[2] = kopt_constants;
  for (uintptr_t row = __atomic_load_n(*table, __ATOMIC_RELAXED); row; row--) {
    const uintptr_t end = __atomic_load_n(table[row] + 1, __ATOMIC_ACQUIRE);
    if ((uintptr_t)matrix < end && (uintptr_t)matrix >= __atomic_load_n(table[row], __ATOMIC_ACQUIRE) &&
        end == __atomic_load_n(table[row] + 1, __ATOMIC_ACQUIRE))
      return (kopt_copies *)end;
  }
#endif
  return 0;
}
