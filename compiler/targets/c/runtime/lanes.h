/* Steps on vectors of 32-bit integers, for formulas that decode. A condition is all ones or zeros. */
typedef int32_t kopt_signed_lanes __attribute__((vector_size(KOPT_VECTOR_BYTES), may_alias));
typedef uint16_t kopt_half_lanes __attribute__((vector_size(KOPT_VECTOR_BYTES / 2), may_alias));
enum { KOPT_LANES = KOPT_VECTOR_BYTES / 4 };

KOPT_INLINE kopt_lanes_f32 kopt_lanes_of(int64_t x) { return (uint32_t)x + (kopt_lanes_f32){0}; }

KOPT_INLINE kopt_lanes_f32 kopt_lanes_chosen(kopt_lanes_f32 holds, kopt_lanes_f32 a, kopt_lanes_f32 b) {
#if defined(__AVX2__) && KOPT_VECTOR_BYTES == 32
  __asm__("vblendvps %1, %2, %3, %0" : "=x"(a) : "x"(holds), "x"(a), "x"(b));
  return a;
#else
  return (holds & a) | (~holds & b);
#endif
}

/* Compilers would widen each half apart. */
#if defined(__AVX2__)
#define KOPT_LANES_WIDEN(wide, from, narrow, instruction)                                         \
  __asm__(instruction " %1, %0" : "=v"(wide) : "m"(*(const struct { narrow all[KOPT_LANES]; } __attribute__((may_alias, packed)) *)(from)))
#else
#define KOPT_LANES_WIDEN(wide, from, narrow, instruction)                                         \
  narrow each __attribute__((vector_size(KOPT_LANES * sizeof(narrow))));                          \
  memcpy(&each, from, sizeof each);                                                               \
  wide = __builtin_convertvector(each, kopt_lanes_f32)
#endif
#define KOPT_LANES_LOAD(name, narrow, instruction)                                                \
  KOPT_INLINE kopt_lanes_f32 kopt_lanes_##name(const void *from) {                                \
    kopt_lanes_f32 wide;                                                                          \
    KOPT_LANES_WIDEN(wide, from, narrow, instruction);                                            \
    return wide;                                                                                  \
  }
KOPT_LANES_LOAD(uint8, uint8_t, "vpmovzxbd")
KOPT_LANES_LOAD(int8, int8_t, "vpmovsxbd")
KOPT_LANES_LOAD(uint16, uint16_t, "vpmovzxwd")
KOPT_LANES_LOAD(int16, int16_t, "vpmovsxwd")
KOPT_INLINE kopt_lanes_f32 kopt_lanes_uint32(const void *from) { return (kopt_lanes_f32)*(const kopt_unaligned_f32 *)from; }
#define kopt_lanes_int32 kopt_lanes_uint32

/* One element, or a few as one word, wherever they lie. */
#define KOPT_LANES_READ(type, from) (((const struct { type all; } __attribute__((may_alias, packed)) *)(from))->all)

KOPT_INLINE kopt_vector_f32 kopt_lanes_of_halves(kopt_half_lanes halves) {
#if defined(__AVX2__) && defined(__F16C__)
  kopt_vector_f32 wide;
  __asm__("vcvtph2ps %1, %0" : "=v"(wide) : "v"(halves));
  return wide;
#else
  uint16_t each[KOPT_LANES];
  memcpy(each, &halves, sizeof each);
  return kopt_load_f16(each);
#endif
}

/* Up to 16 entries. The positions are in range. */
typedef struct { kopt_lanes_f32 parts[16 / KOPT_LANES]; } kopt_lanes_table;

KOPT_INLINE kopt_lanes_f32 kopt_lanes_within(kopt_lanes_f32 entries, kopt_lanes_f32 at) {
#if defined(__AVX2__)
  __asm__("vpermd %2, %1, %0" : "=v"(entries) : "v"(at), "v"(entries));
  return entries;
#elif defined(__clang__)
  return __builtin_shufflevector(entries, at);
#else
  return __builtin_shuffle(entries, at);
#endif
}

KOPT_INLINE kopt_lanes_f32 kopt_lanes_looked_up(kopt_lanes_table table, const int entries, kopt_lanes_f32 at) {
  kopt_lanes_f32 found = kopt_lanes_within(table.parts[0], at);
  KOPT_UNROLL for (int part = 1; part < 16 / KOPT_LANES; part++)
    if (part * KOPT_LANES < entries)
      found = kopt_lanes_chosen((kopt_lanes_f32)((kopt_signed_lanes)at > part * KOPT_LANES - 1),
                                kopt_lanes_within(table.parts[part], at), found);
  return found;
}

/* The first factor may stay in memory, since nothing else reads it. */
#if defined(__x86_64__) && defined(KOPT_HAS_FMA) && !defined(__clang__)
#define kopt_lanes_fma(a, b, c)                                                                   \
  __extension__({                                                                                 \
    kopt_vector_f32 sum_ = (c);                                                                   \
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum_) : "v"(b), "vm"(a));                             \
    sum_;                                                                                         \
  })
#else
#define kopt_lanes_fma kopt_fma_f32
#endif

KOPT_INLINE int kopt_lanes_any(kopt_lanes_f32 holds) {
  uint32_t any = 0;
  KOPT_UNROLL for (int l = 0; l < KOPT_LANES; l++) any |= holds[l];
  return any != 0;
}

KOPT_INLINE float kopt_lanes_total(kopt_vector_f32 x) {
  float four __attribute__((vector_size(16))) = {0}, part __attribute__((vector_size(16)));
  KOPT_UNROLL for (int l = 0; l < KOPT_LANES; l += 4) {
    part = (__typeof__(part)){x[l], x[l + 1], x[l + 2], x[l + 3]};
    four = l ? four + part : part;
  }
  return (four[0] + four[2]) + (four[1] + four[3]);
}

KOPT_INLINE void kopt_lanes_fetch(const void *beside, int64_t bytes) {
  __builtin_prefetch((const void *)((uintptr_t)beside + (uintptr_t)bytes));
}
