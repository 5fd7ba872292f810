/* Narrow a range of steps to those that lead from `start` to a position from 0 to below `extent`. */
KOPT_INLINE void kopt_clip(int64_t *first, int64_t *stop, int64_t start, int64_t step, int64_t extent) {
  start = kopt_max(-(INT64_C(1) << 61), kopt_min(start, INT64_C(1) << 61));
  if (step < 0) start = extent - 1 - start, step = -step;
  const int64_t before = start >= 0 ? 0 : step > 0 ? (-start - 1) / step + 1 : *stop;
  const int64_t within = start >= extent ? 0 : step > 0 ? (extent - start - 1) / step + 1 : *stop;
  *first = kopt_min(kopt_max(*first, before), *stop);
  *stop = kopt_max(*first, kopt_min(*stop, within));
}
