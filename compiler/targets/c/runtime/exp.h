/* exp(x) = 2^n exp(r), with |r| <= ln(2) / 2. Adding 1.5 * 2^23 leaves n in the low bits. */
KOPT_INLINE float kopt_exp_reduced(float x, uint32_t *n_bits) {
  const float shifted = x * 1.44269504f + 12582912.0f, n = shifted - 12582912.0f;
  const float r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
  *n_bits = kopt_bits(shifted);
  /* A minimax fit, with relative error below 1e-7. */
  const float high = 0.166676387f + r * (0.041898232f + r * 0.00829025917f);
  return 1.0f + r * (0.999999702f + r * (0.499991477f + r * high));
}

/* Gives 0 for a subnormal result, which would slow every later product, and inf from 2^127.5. */
KOPT_INLINE float kopt_exp_flushing(float x) {
  uint32_t n;
  const float above = x < -88.0f ? -88.0f : x, p = kopt_exp_reduced(above > 89.0f ? 89.0f : above, &n);
  return p * kopt_float((n + 127) << 23);
}

KOPT_INLINE float kopt_exp(float x) {
  uint32_t n;
  const float p = kopt_exp_reduced(x > 89.0f ? 89.0f : x, &n);
  /* Two factors, since 2^n alone may be out of range when the result is not. */
  const uint32_t half = n >> 1;
  const float scaled = kopt_float(kopt_bits(p) + (half << 23));
  return x < -104.0f ? 0.0f : (x != x ? x : scaled) * kopt_float((n - half + 127) << 23);
}
