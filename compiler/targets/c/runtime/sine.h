/* sin(x + pi phase) for x >= 0, in f64. A large float is a multiple of a large power of two, so the
 * leading bits of 1 / pi add only whole turns. Each range of x takes the 106 bits that follow those. */
KOPT_INLINE float kopt_shifted_sine(double x, const double phase) {
#define KOPT_BY_RANGE(a, b, c, d)                                                                 \
  kopt_select_f64(x < 0x1p77, kopt_select_f64(x < 0x1p50, a, b), kopt_select_f64(x < 0x1p102, c, d))
  const double high = KOPT_BY_RANGE(0x1.45f306dc9c883p-2, -0x1.1b1bbead603d9p-29, 0x1.4a7f09d5f47d5p-55, -0x1.505c1596447e5p-82);
  const double low = KOPT_BY_RANGE(-0x1.6b01ec5417056p-56, 0x1.5f47d4d377037p-83, -0x1.6447e493ad4cep-110, 0x1.b14acc9e21c82p-136);
#undef KOPT_BY_RANGE
  const double shifted = phase ? KOPT_FMA_f64(x, high, phase) + KOPT_ROUNDER : KOPT_FMA_f64(x, high, KOPT_ROUNDER);
  const double back = KOPT_ROUNDER - shifted;
  const double r = KOPT_FMA_f64(x, low, kopt_residual(x, high, phase ? back + phase : back)), z = r * r;
  const double sine = r * KOPT_POLYNOMIAL_f64(z,
      -0.006783907915691877, 0.08186204008229164, -0.5992007941654801, 2.550157552943422,
      -5.167712538207033, 3.1415926521270654);
  return (float)kopt_flipped_f64(sine, kopt_bits_f64(shifted) << 63);
}

KOPT_INLINE float kopt_sin(float x) { return kopt_flipped_f32(kopt_shifted_sine(__builtin_fabsf(x), 0), kopt_bits(x)); }
KOPT_INLINE float kopt_cos(float x) { return kopt_shifted_sine(__builtin_fabsf(x), 0.5); }
