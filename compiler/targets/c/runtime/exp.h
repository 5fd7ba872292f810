/* Not const: with constants, gcc branches around the clamps where it should use min and max. */
static __attribute__((used)) float kopt_exp_limits[] = {-88.0f, -104.0f, 89.0f, -151.0f, 129.0f, -126.5f, 128.25f};

/* A minimax fit for |r| <= ln(2) / 2, with relative error below 1e-7. */
KOPT_INLINE float kopt_exp_near_zero(float r) {
  const float high = KOPT_FMA(r, KOPT_FMA(r, 0.00829025917f, 0.041898232f), 0.166676387f);
  return KOPT_FMA(r, KOPT_FMA(r, KOPT_FMA(r, high, 0.499991477f), 0.999999702f), 1.0f);
}

/* exp(x) = 2^n exp(r), |r| <= ln(2) / 2. Gives exp(r), and n + bias in the low bits of `exponent`. */
KOPT_INLINE float kopt_exp_reduced(float x, float lowest, float bias, uint32_t *exponent) {
  const float highest = kopt_exp_limits[2], magic = 0x1.8p23f + bias;
  const float above = x < lowest ? lowest : x, clamped = highest < above ? highest : above;
  const float shifted = KOPT_FMA(clamped, 1.44269504f, magic), n = shifted - magic;
  const float r = KOPT_FMA(n, 2.12194440e-4f, KOPT_FMA(n, -0.693359375f, clamped));
  *exponent = kopt_bits(shifted);
  return kopt_exp_near_zero(r);
}

/* Gives 0 below 2^-126.5, where subnormals would slow every later product, and inf from 2^127.5. */
KOPT_INLINE float kopt_exp_flushing(float x) {
  uint32_t exponent;
  const float reduced = kopt_exp_reduced(x, kopt_exp_limits[0], 127, &exponent);
  return reduced * kopt_float(exponent << 23);
}

/* 2^n comes in two factors, since it may be out of range when the result is not. Far below the
 * range one of them is zeroed, since to underflow is slow. */
KOPT_INLINE float kopt_exp(float x) {
  uint32_t exponent;
  const float lowest = kopt_exp_limits[1], reduced = kopt_exp_reduced(x, lowest, 254, &exponent);
  const uint32_t half = exponent >> 1 << 23, rest = (exponent << 23) - half;
  return reduced * kopt_float(half & -(uint32_t)(x > lowest)) * kopt_float(rest);
}

/* The whole part is split off first, so that an integer gives an exact power. */
KOPT_INLINE float kopt_exp2(float x) {
  const float lowest = kopt_exp_limits[3], highest = kopt_exp_limits[4], magic = 0x1.8p23f + 254;
  const float above = x < lowest ? lowest : x, clamped = highest < above ? highest : above;
  const float shifted = clamped + magic, r = (clamped - (shifted - magic)) * 0.693147181f;
  const uint32_t half = kopt_bits(shifted) >> 1 << 23, rest = (kopt_bits(shifted) << 23) - half;
  return kopt_exp_near_zero(r) * kopt_float(half & -(uint32_t)(x > lowest)) * kopt_float(rest);
}

/* Gives 0 below 2^-126. The whole part is rounded down, so it is in range if the result is. */
KOPT_INLINE float kopt_exp2_flushing(float x) {
  const float lowest = kopt_exp_limits[5], highest = kopt_exp_limits[6], magic = 0x1.8p23f + 127;
  const float above = x < lowest ? lowest : x, clamped = highest < above ? highest : above;
  const float shifted = (clamped - 0.49999997f) + magic, f = clamped - (shifted - magic);
  const float high = KOPT_FMA(f, KOPT_FMA(f, KOPT_FMA(f, 0.000217947228f, 0.00124149065f), 0.00968117111f), 0.0554824856f);
  const float power = KOPT_FMA(f, KOPT_FMA(f, KOPT_FMA(f, high, 0.240229899f), 0.693147004f), 1.0f);
  return power * kopt_float(kopt_bits(shifted) << 23);
}
