/* Independent fused multiply-adds on every thread. Returns the flops done. */
double kopt_run(int threads, int64_t steps, float *sink) {
  enum { CHAINS = 6 * KOPT_BLOCK, WIDTH = KOPT_VECTOR_BYTES / sizeof(float) };
  typedef float vector __attribute__((vector_size(KOPT_VECTOR_BYTES)));
#pragma omp parallel num_threads(threads)
  {
    float *const own = sink + omp_get_thread_num();
    const vector factor = *own + (vector){0.5f}, addend = *own + (vector){0.25f};
    vector sums[CHAINS];
    _Pragma("GCC unroll 32") for (int c = 0; c < CHAINS; c++) sums[c] = addend + (float)c;
    for (int64_t step = 0; step < steps; step++)
      _Pragma("GCC unroll 32") for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * factor + addend;
    _Pragma("GCC unroll 32") for (int c = 1; c < CHAINS; c++) sums[0] += sums[c];
    for (int lane = 0; lane < WIDTH; lane++) *own += sums[0][lane];
  }
  return 2.0 * CHAINS * WIDTH * (double)steps * threads;
}
