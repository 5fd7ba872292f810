/* x = 2^n (1 + f), with 1 + f within a factor of sqrt(2) of 1. */
typedef struct { double n, f; } kopt_octave;

/* For a normal x. AVX2 can neither shift nor convert a signed 64-bit integer. */
KOPT_INLINE kopt_octave kopt_normal_octave(double x) {
  const uint64_t root_half = 0x3fe6a09e667f3bcd, offset = kopt_bits_f64(x) + (kopt_bits_f64(1) - root_half);
  return (kopt_octave){kopt_float_f64(offset >> 52 | kopt_bits_f64(0x1p52)) - (0x1p52 + 1023),
                       kopt_float_f64((offset & 0xfffffffffffff) + root_half) - 1};
}

KOPT_INLINE kopt_octave kopt_any_octave(double x) {
  const int is_subnormal = x < 0x1p-1022;
  const kopt_octave scaled = kopt_normal_octave(kopt_blend_f64(is_subnormal, x * 0x1p52, x));
  return (kopt_octave){scaled.n - kopt_blend_f64(is_subnormal, 52, 0), scaled.f};
}

/* log(1 + f) = 2 atanh(s), with s = f / (f + 2), and 2 s = f - s f. */
KOPT_INLINE double kopt_log_f64(double x) {
  const kopt_octave at = kopt_any_octave(x);
  const double s = at.f / (at.f + 2), z = s * s;
  const double series = z * KOPT_POLYNOMIAL_f64(z,
      0.14616585424888623, 0.15331710618210773, 0.18182889455674947, 0.22222211130259878,
      0.2857142862600327, 0.39999999999899444, 0.666666666666667);
  const double result = KOPT_FMA_f64(at.n, KOPT_LN2_HIGH, at.f - KOPT_FMA_f64(s, at.f - series, at.n * -KOPT_LN2_LOW));
  const double special = kopt_blend_f64(x == 0, -__builtin_inf(), kopt_select_f64(x < 0, __builtin_nan(""), x));
  return kopt_blend_f64(kopt_is_positive_finite_f64(x), result, special);
}
