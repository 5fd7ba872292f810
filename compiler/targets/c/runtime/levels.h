/* A long sum sets its runs aside in levels, like the digits of their count in base 16. The last
 * level has no limit. This gives a bit for each level that the next run must be merged with. */
KOPT_INLINE unsigned kopt_levels_due(int64_t runs, int levels, int is_last) {
  unsigned due = 0;
  for (int level = 0; runs; level++, runs /= 16) {
    const int is_top = level == levels - 1;
    due |= (unsigned)(is_top || runs % 16) << level;
    if (is_top || (!is_last && runs % 16 != 15)) break;
  }
  return due;
}

/* Where the result then goes. */
KOPT_INLINE int64_t kopt_level_after(int64_t runs, int levels) {
  return kopt_min(levels - 1, __builtin_ctzll((uint64_t)runs + 1) / 4);
}
