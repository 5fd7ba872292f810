/* The first worker to fail fills `fault` with the site, the index and the extent. All then stop. */
#define KOPT_FAIL(site, index, extent)                                                            \
  do {                                                                                            \
    kopt_report(fault, site, index, extent);                                                      \
    goto failed;                                                                                  \
  } while (0)
#define KOPT_CHECK(site, index, extent)                                                           \
  if (__builtin_expect(kopt_is_outside(index, extent), 0)) KOPT_FAIL(site, index, extent)
/* The checks for each i below n. They are made only if a vector loop finds that one would fail. */
#define KOPT_CHECK_EACH(i, n, would_fail, ...)                                                    \
  do {                                                                                            \
    int64_t fails_ = 0;                                                                           \
    _Pragma("omp simd reduction(|:fails_)") for (int64_t i = 0; i < (n); i++) fails_ |= would_fail; \
    for (int64_t i = 0; fails_ && i < (n); i++) { __VA_ARGS__ }                                   \
  } while (0)
KOPT_INLINE int64_t kopt_is_outside(int64_t index, int64_t extent) { return (uint64_t)index >= (uint64_t)extent; }
enum { KOPT_NO_MEMORY = -1 };

KOPT_ROUTINE __attribute__((cold)) void kopt_report(int64_t *fault, int64_t site, int64_t index,
                                                    int64_t extent) {
  if (__sync_bool_compare_and_swap(fault, 0, site)) fault[1] = index, fault[2] = extent;
}

KOPT_INLINE int64_t kopt_last(int64_t start, int64_t count, int64_t step) {
  int64_t last;
  return __builtin_mul_overflow(count - 1, step, &last) || __builtin_add_overflow(last, start, &last)
             ? INT64_MAX
             : last;
}
