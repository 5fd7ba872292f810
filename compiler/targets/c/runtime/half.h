/* f16 and bf16 are stored as their bits. Narrowing rounds to nearest, ties to even. */
KOPT_INLINE float kopt_from_bf16(uint16_t h) { return kopt_float((uint32_t)h << 16); }

/* By way of a float, so that a compiler packs no lanes for a value that is widened again. */
KOPT_INLINE uint16_t kopt_to_bf16(float x) {
  const uint32_t u = kopt_bits(x);
  const float rounded = kopt_float((x != x ? u | 0x400000 : u + 0x7fff + ((u >> 16) & 1)) & 0xffff0000);
  return (uint16_t)(kopt_bits(rounded) >> 16);
}

KOPT_INLINE float kopt_from_f16(uint16_t h) {
  const uint32_t magnitude = h & 0x7fffu;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  const uint32_t subnormal = kopt_bits((float)(int32_t)magnitude * 0x1p-24f);
  return kopt_float((magnitude < 0x400 ? subnormal : normal) | (uint32_t)(h & 0x8000) << 16);
}

KOPT_INLINE uint16_t kopt_to_f16(float x) {
  const uint32_t u = kopt_bits(x), magnitude = u & 0x7fffffff;
  const uint32_t normal = (magnitude - (112u << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  /* At 0.5, the last place of an f32 is that of a subnormal f16, so the addition rounds. */
  const uint32_t subnormal = kopt_bits(kopt_float(magnitude) + 0.5f) - kopt_bits(0.5f);
  const uint32_t beyond = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
  const uint32_t h = magnitude < 113u << 23 ? subnormal : magnitude < 143u << 23 ? normal : beyond;
  return (uint16_t)(h | ((u >> 16) & 0x8000));
}

/* An inexact result gets an odd last bit, so that rounding it again is like rounding `x` once. */
KOPT_INLINE float kopt_round_to_odd(double x) {
  const float near = (float)x;
  return kopt_float((kopt_bits(near) - (__builtin_fabs(near) > __builtin_fabs(x))) | (near != x));
}
