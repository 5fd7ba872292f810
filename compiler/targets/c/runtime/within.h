/* C leaves it undefined to cast a float that does not fit, so such a one becomes the least. */
KOPT_INLINE $T kopt_within_$F($T x, $T least, $T beyond) {
  return ((x >= least) & (x < beyond)) ? x : least;
}
