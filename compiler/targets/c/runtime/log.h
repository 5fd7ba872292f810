/* log(x) = n ln(2) + 2 atanh(s), with x = 2^n m, m near 1, and s = (m - 1) / (m + 1). */
KOPT_INLINE float kopt_log(float x) {
  const int is_subnormal = x < 0x1p-126f;
  const uint32_t root_half = 0x3f3504f3, offset = kopt_bits(x * (is_subnormal ? 0x1p23f : 1.0f)) - root_half;
  const float n = (float)(((int32_t)offset >> 23) - (is_subnormal ? 23 : 0));
  const float f = kopt_float((offset & 0x7fffff) + root_half) - 1.0f, s = f / (f + 2.0f), z = s * s;
  const float series = z * KOPT_FMA(z, KOPT_FMA(z, KOPT_FMA(z, 2.0f / 9, 2.0f / 7), 2.0f / 5), 2.0f / 3);
  const float result = KOPT_FMA(n, 0.693359375f, f - KOPT_FMA(s, f - series, n * 2.12194440e-4f));
  const float special = kopt_blend_f32(x == 0.0f, -__builtin_inff(), x < 0.0f ? __builtin_nanf("") : x);
  return kopt_blend_f32(kopt_is_positive_finite_f32(x), result, special);
}
