#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#else
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define omp_get_thread_num() 0
#define omp_get_level() 0
#endif
/* A kernel may well compare a position with itself, or an unsigned number with 0. */
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"

#define KOPT_INLINE static inline __attribute__((always_inline, unused))
#define KOPT_ROUTINE static __attribute__((noinline, unused))
#define KOPT_SIMD _Pragma("omp simd")
#define KOPT_UNROLL _Pragma("GCC unroll 16")

/* A product keeps 6 rows of KOPT_BLOCK vectors in registers, of which there are 16 or 32. */
#if defined(__AVX512F__)
#define KOPT_VECTOR_BYTES 64
#define KOPT_BLOCK 4
#elif defined(__AVX__)
#define KOPT_VECTOR_BYTES 32
#define KOPT_BLOCK 2
#elif defined(__aarch64__)
#define KOPT_VECTOR_BYTES 16
#define KOPT_BLOCK 4
#else
#define KOPT_VECTOR_BYTES 16
#define KOPT_BLOCK 2
#endif

KOPT_INLINE int64_t kopt_min(int64_t a, int64_t b) { return a < b ? a : b; }
KOPT_INLINE int64_t kopt_max(int64_t a, int64_t b) { return a > b ? a : b; }
KOPT_INLINE int64_t kopt_tiles(int64_t extent, int64_t size) { return (extent + size - 1) / size; }
KOPT_INLINE int64_t kopt_aligned(int64_t bytes) { return kopt_tiles(bytes, 64) * 64; }
KOPT_INLINE uint32_t kopt_bits(float x) { uint32_t u; memcpy(&u, &x, 4); return u; }
KOPT_INLINE float kopt_float(uint32_t u) { float x; memcpy(&x, &u, 4); return x; }

/* Workers take runs of tiles: long enough to stream through memory, short enough to balance. */
KOPT_INLINE int64_t kopt_run_length(int64_t tiles, int threads) { return tiles / (64 * threads) + 1; }

/* A team takes microseconds to start, even a team of one, so small work gets none. Only the
 * caller's own team must not share the tiles. */
#define KOPT_LAUNCH(tiles, work, call)                                                            \
  do {                                                                                            \
    if (((tiles) > 1 && threads > 1 && (work) > 65536) || omp_get_level()) {                      \
      _Pragma("omp parallel num_threads(threads)") call;                                          \
    } else {                                                                                      \
      call;                                                                                       \
    }                                                                                             \
  } while (0)
