typedef $T kopt_vector_$F __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));
typedef $T kopt_unaligned_$F __attribute__((vector_size(KOPT_VECTOR_BYTES), aligned(1), may_alias));
typedef $U kopt_lanes_$F __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));

/* x - 0 is x, even for -0. */
KOPT_INLINE kopt_vector_$F kopt_splat_$F($T x) { return x - (kopt_vector_$F){0}; }

/* a b + c, with one rounding wherever KOPT_FMA has. Left to itself, gcc would move the sums from
 * register to register, and when tuned for some processors load a factor again for each use. */
KOPT_INLINE kopt_vector_$F kopt_fma_$F(kopt_vector_$F a, kopt_vector_$F b, kopt_vector_$F c) {
#if defined(__x86_64__) && defined(KOPT_HAS_FMA)
  __asm__("vfmadd231$X86 %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
  return c;
#elif defined(__clang__)
#pragma STDC FP_CONTRACT ON
  return a * b + c;
#elif defined(__aarch64__)
  return __builtin_aarch64_fma$NEON(a, b, c);
#else
  return a * b + c;
#endif
}

#define KOPT_ADD_PRODUCT_$F(sum, a, b) ((sum) = kopt_fma_$F(kopt_splat_$F(a), b, sum))

/* How many of the remaining terms a product sums in registers. A panel of them fits the first cache. */
enum { KOPT_CHAIN_$F = KOPT_VECTOR_BYTES == 64 ? 128 : 256 };
