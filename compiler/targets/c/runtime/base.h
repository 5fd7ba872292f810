/* One value has one rounding, whatever the build line says: each multiply-add is written as one. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#elif __GNUC__ >= 12
#pragma GCC optimize("fp-contract=off")
#ifdef __aarch64__ /* It would hoist a product's loads until the sums spill. */
#pragma GCC optimize("no-schedule-insns")
#endif
#endif

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENMP
/* Apple's clang has no omp.h. */
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void);
#else
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#endif
/* A kernel may well compare a position with itself, or an unsigned number with 0. */
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
/* It names each size, stride and length, whether or not it turns out to need it. */
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#ifdef __clang__ /* Not every formula has a vector form: an integer power loops over its exponent. */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#define KOPT_INLINE static inline __attribute__((always_inline, unused))
#define KOPT_ROUTINE static __attribute__((noinline, unused))
#define KOPT_UNUSED __attribute__((unused))
#define KOPT_SIMD _Pragma("omp simd")
#ifdef __clang__ /* Given a count, it unrolls by that before it inlines, and arrays stay in memory. */
#define KOPT_UNROLL _Pragma("clang loop unroll(full)")
#else
#define KOPT_UNROLL _Pragma("GCC unroll 32")
#endif
#ifdef __clang__
#define KOPT_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define KOPT_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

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

#if defined(__FMA__) || defined(__AVX512F__) || defined(__aarch64__)
#define KOPT_HAS_FMA
#define KOPT_FMA_f32 __builtin_fmaf
#define KOPT_FMA_f64 __builtin_fma
#else
#define KOPT_FMA_f32(a, b, c) ((a) * (b) + (c))
#define KOPT_FMA_f64 KOPT_FMA_f32
#endif
#define KOPT_FMA KOPT_FMA_f32

KOPT_INLINE int64_t kopt_min(int64_t a, int64_t b) { return a < b ? a : b; }
KOPT_INLINE int64_t kopt_max(int64_t a, int64_t b) { return a > b ? a : b; }
KOPT_INLINE int64_t kopt_tiles(int64_t extent, int64_t size) { return (extent + size - 1) / size; }
KOPT_INLINE int64_t kopt_aligned(int64_t bytes) { return kopt_tiles(bytes, 64) * 64; }
KOPT_INLINE uint32_t kopt_bits(float x) { uint32_t u; memcpy(&u, &x, 4); return u; }
KOPT_INLINE float kopt_float(uint32_t u) { float x; memcpy(&x, &u, 4); return x; }
