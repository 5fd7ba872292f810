typedef $T kopt_vector_$F __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));
typedef $U kopt_lanes_$F __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));

/* x - 0 is x, even for -0. */
KOPT_INLINE kopt_vector_$F kopt_splat_$F($T x) { return x - (kopt_vector_$F){0}; }

/* a b + c, with one rounding wherever KOPT_FMA has. */
KOPT_INLINE kopt_vector_$F kopt_fma_$F(kopt_vector_$F a, kopt_vector_$F b, kopt_vector_$F c) {
#if defined(__clang__)
#pragma STDC FP_CONTRACT ON
  return a * b + c;
#elif defined(__AVX512F__)
  return __builtin_ia32_vfmadd${X86}512_mask(a, b, c, -1, 4);
#elif defined(__FMA__)
  return __builtin_ia32_vfmadd${X86}256(a, b, c);
#elif defined(__aarch64__)
  return __builtin_aarch64_fma$NEON(a, b, c);
#else
  return a * b + c;
#endif
}

/* Keeps a vector in a register. Tuned for some processors, gcc would load it again for each use. */
KOPT_INLINE kopt_vector_$F kopt_pinned_$F(kopt_vector_$F x) {
#if defined(__x86_64__)
  __asm__("" : "+v"(x));
#endif
  return x;
}

#define KOPT_ADD_PRODUCT_$F(sum, a, b) ((sum) = kopt_fma_$F(kopt_splat_$F(a), b, sum))
enum { KOPT_CHAIN_$F = 96 };
