/* Each is a Chebyshev fit near 0, and goes through exp further out. The error is within 3 ulps. */
KOPT_INLINE float kopt_tanh(float x) {
  const float size = __builtin_fabsf(x), z = x * x;
  const float high = -0.0538524958f + z * (0.0210036355f - z * 0.00610494151f);
  const float near = x + x * z * (-0.333333291f + z * (0.133327822f + z * high));
  const float far = 1.0f - 2.0f / (kopt_exp_flushing(2.0f * size) + 1.0f);
  return __builtin_copysignf(size < 0.625f ? near : far, x);
}

KOPT_INLINE float kopt_erf(float x) {
  const float size = __builtin_fabsf(x), z = x * x, t = (4.0f < size ? 4.0f : size) - 1.0f;
  const float high = -0.0268543288f + z * (0.00518931194f + z * (-8.01885498e-4f + z * 7.88249705e-5f));
  const float near = x * (1.12837917f + z * (-0.376126269f + z * (0.112835975f + z * high)));
  const float tail = 0.00973539979f + t * (-0.00181093259f + t * (2.24406302e-4f - t * 1.33093904e-5f));
  const float log_erfc = -1.84960584f + t * (-2.63895366f + t * (-0.843202937f + t * (-0.0413141003f + t * tail)));
  return size < 1.0f ? near : __builtin_copysignf(1.0f - kopt_exp_flushing(log_erfc), x);
}
