/* Lane l of the result is the sum of all lanes of parts[l]. Each round halves the vectors. */
KOPT_INLINE kopt_vector_$F kopt_sum_each_$F(kopt_vector_$F *parts) {
  enum { WIDTH = KOPT_VECTOR_BYTES / sizeof($T) };
  kopt_lanes_$F lane = {0};
  KOPT_UNROLL for (int l = 0; l < WIDTH; l++) lane[l] = ($U)l;
  KOPT_UNROLL for (int round = 0; round < 4; round++) {
    const $U bit = ($U)1 << round;
    const kopt_lanes_$F is_second = (kopt_lanes_$F)((lane & bit) != 0);
    const int pairs = WIDTH >> (round + 1);
    KOPT_UNROLL for (int n = 0; n < pairs; n++) {
      const kopt_lanes_$F a = (kopt_lanes_$F)parts[2 * n], b = (kopt_lanes_$F)parts[2 * n + 1];
      const kopt_lanes_$F swap = (a ^ b) & is_second;
#ifdef __clang__
      const kopt_lanes_$F other = __builtin_shufflevector(b ^ swap, lane ^ bit);
#else
      const kopt_lanes_$F other = __builtin_shuffle(b ^ swap, lane ^ bit);
#endif
      parts[n] = (kopt_vector_$F)(a ^ swap) + (kopt_vector_$F)other;
    }
  }
  return parts[0];
}
