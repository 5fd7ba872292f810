/* What the machine can do on all threads. Each function returns the flops done, or the bytes read. */
enum { CHAINS = 6 * KOPT_BLOCK, WIDTH = KOPT_VECTOR_BYTES / sizeof(float) };
#define EACH_CHAIN _Pragma("GCC unroll 32") for (int c = 0; c < CHAINS; c++)

/* Independent chains of one instruction. */
#define REPEAT(instruction)                                                                       \
  _Pragma("omp parallel num_threads(threads)") {                                                  \
    float *const own = sink + omp_get_thread_num();                                               \
    const kopt_vector_f32 factor = *own + (kopt_vector_f32){0.5f};                                \
    kopt_vector_f32 sums[CHAINS];                                                                 \
    EACH_CHAIN sums[c] = factor + (float)c;                                                       \
    for (int64_t step = 0; step < steps; step++) EACH_CHAIN instruction;                          \
    EACH_CHAIN *own += sums[c][0] + sums[c][WIDTH - 1];                                           \
  }

double kopt_run(int threads, int64_t steps, float *sink) {
  REPEAT(sums[c] = kopt_fma_f32(factor, factor, sums[c]))
  return 2.0 * CHAINS * WIDTH * (double)steps * threads;
}

double in_pairs(int threads, int64_t steps, float *sink) {
#ifdef __AVX512BF16__
  REPEAT(KOPT_ADD_PRODUCT_pairs(sums[c], 0x3f803f80, factor))
  return 4.0 * CHAINS * WIDTH * (double)steps * threads;
#else
  return kopt_run(threads, steps, sink);
#endif
}

/* Each thread reads its share in four streams, which is faster than in one. */
double read_all(int threads, int64_t count, float *memory) {
  const int64_t each = count / threads / 4 / WIDTH;
#pragma omp parallel num_threads(threads)
  {
    kopt_vector_f32 *const own = (kopt_vector_f32 *)memory + omp_get_thread_num() * 4 * each;
    kopt_vector_f32 sums[4] = {{0}};
    for (int64_t at = 0; at < each; at++)
      KOPT_UNROLL for (int s = 0; s < 4; s++) sums[s] += own[s * each + at];
    *own = sums[0] + sums[1] + sums[2] + sums[3];
  }
  return 4.0 * KOPT_VECTOR_BYTES * (double)each * threads;
}
