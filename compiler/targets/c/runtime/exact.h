/* Added to a number below 2^51, it leaves the nearest integer in the low bits. */
#define KOPT_ROUNDER 0x1.8p52

/* a b + c where the two nearly cancel, so that the product must not be rounded, even with no FMA. */
KOPT_INLINE double kopt_residual(double a, double b, double c) {
#ifdef KOPT_HAS_FMA
  return __builtin_fma(a, b, c);
#else
  const uint64_t half = 1 << 26, upper = -(2 * half);
  const double a_high = kopt_float_f64((kopt_bits_f64(a) + half) & upper), a_low = a - a_high;
  const double b_high = kopt_float_f64((kopt_bits_f64(b) + half) & upper), b_low = b - b_high, product = a * b;
  return (product + c) + (a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low);
#endif
}

/* A number that is the sum of two. */
typedef struct { double high, low; } kopt_twofold;

KOPT_INLINE kopt_twofold kopt_exact_product(double a, double b) {
  return (kopt_twofold){a * b, kopt_residual(a, b, -(a * b))};
}

KOPT_INLINE kopt_twofold kopt_exact_sum(double a, double b) {
  const double sum = a + b, taken = sum - a;
  return (kopt_twofold){sum, (a - (sum - taken)) + (b - taken)};
}

/* The same in fewer steps, if `large` is a multiple of the last place of `small`. */
KOPT_INLINE kopt_twofold kopt_ordered_sum(double large, double small) {
  const double sum = large + small;
  return (kopt_twofold){sum, small - (sum - large)};
}

/* The high part has 42 bits, so its product with an exponent is exact. */
#define KOPT_LN2_HIGH 0x1.62e42fefa38p-1
#define KOPT_LN2_LOW 0x1.ef35793c7673p-45
