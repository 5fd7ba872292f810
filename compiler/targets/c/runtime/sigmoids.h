/* Each is a Chebyshev fit near 0, and goes through exp further out. The error is within 3 ulps. */
KOPT_INLINE float kopt_tanh(float x) {
  const float size = __builtin_fabsf(x), z = x * x;
  const float high = KOPT_FMA(z, KOPT_FMA(z, -0.00610494151f, 0.0210036355f), -0.0538524958f);
  const float near = KOPT_FMA(x * z, KOPT_FMA(z, KOPT_FMA(z, high, 0.133327822f), -0.333333291f), x);
  const float far = 1.0f - 2.0f / (kopt_exp_flushing(2.0f * size) + 1.0f);
  return __builtin_copysignf(size < 0.625f ? near : far, x);
}

KOPT_INLINE float kopt_erf(float x) {
  const float size = __builtin_fabsf(x), z = x * x, t = (4.0f < size ? 4.0f : size) - 1.0f;
  const float high = KOPT_FMA(z, KOPT_FMA(z, KOPT_FMA(z, 7.88249705e-5f, -8.01885498e-4f), 0.00518931194f), -0.0268543288f);
  const float near = x * KOPT_FMA(z, KOPT_FMA(z, KOPT_FMA(z, high, 0.112835975f), -0.376126269f), 1.12837917f);
  const float tail = KOPT_FMA(t, KOPT_FMA(t, KOPT_FMA(t, -1.33093904e-5f, 2.24406302e-4f), -0.00181093259f), 0.00973539979f);
  const float middle = KOPT_FMA(t, KOPT_FMA(t, tail, -0.0413141003f), -0.843202937f);
  const float log_erfc = KOPT_FMA(t, KOPT_FMA(t, middle, -2.63895366f), -1.84960584f);
  return kopt_blend_f32(size < 1.0f, near, __builtin_copysignf(1.0f - kopt_exp_flushing(log_erfc), x));
}
