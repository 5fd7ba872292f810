// The functions on DST that the compute API lacks, or has only at the matrix unit's precision.
#include "api/compute/common.h"
#include "api/compute/compute_kernel_api.h"
#include "api/compute/compute_kernel_hw_startup.h"

namespace kopt {

inline uint32_t bits(float value) { return __builtin_bit_cast(uint32_t, value); }
inline float from_bits(uint32_t value) { return __builtin_bit_cast(float, value); }

enum class Monoid { add, mul, max, min };

#ifdef TRISC_MATH
// A tile is 32 vectors, each of 4 rows by the even or the odd columns of one face.
namespace vector {
using namespace sfpi;

// The first of the four vectors that hold a band of 4 rows, and the others from there.
constexpr int band(int number) { return number % 4 * 2 + number / 4 * 16; }
constexpr int strip(int number) { return number % 2 + number / 2 * 8; }

// Bits are picked out by shifts: one simulator misreads an operand of `&` and `|`.
sfpi_inline vInt magnitude(vFloat x) { return as<vInt>(setsgn(x, 0)); }
sfpi_inline vInt lane_row() { return as<vInt>(as<vUInt>(vInt(vConstTileId)) >> 4); }
sfpi_inline vInt lane_column() { return as<vInt>(as<vUInt>(vInt(vConstTileId)) << 28 >> 28); }

template <Monoid M>
sfpi_inline vFloat merged(vFloat a, vFloat b) {
  if constexpr (M == Monoid::add) {
    return a + b;
  } else if constexpr (M == Monoid::mul) {
    return a * b;
  } else {
    // The hardware orders a NaN past the infinity of its sign, so it may be the one that loses.
    vFloat kept = M == Monoid::max ? sfpi::max(a, b) : sfpi::min(a, b);
    vFloat lost = M == Monoid::max ? sfpi::min(a, b) : sfpi::max(a, b);
    v_if(magnitude(lost) > 0x7f800000) { kept = lost; }
    v_endif;
    return kept;
  }
}

template <Monoid M>
[[gnu::noinline]] void merge(uint32_t a, uint32_t b, uint32_t out) {
#pragma GCC unroll 1
  for (int n = 0; n < 32; ++n) {
    dst_reg[out * 32 + n] = merged<M>(dst_reg[a * 32 + n], dst_reg[b * 32 + n]);
  }
}

[[gnu::noinline]] inline void move(uint32_t from, uint32_t out) {
#pragma GCC unroll 1
  for (int n = 0; n < 32; ++n) {
    dst_reg[out * 32 + n] = vFloat(dst_reg[from * 32 + n]);
  }
}

// The gcc of sfpi crashes on this if it knows an argument to be constant.
[[gnu::noipa]] inline void where(uint32_t test, uint32_t yes, uint32_t no, uint32_t out) {
#pragma GCC unroll 1
  for (int n = 0; n < 32; ++n) {
    vFloat chosen = dst_reg[no * 32 + n], other = dst_reg[yes * 32 + n];
    v_if(magnitude(dst_reg[test * 32 + n]) != 0) { chosen = other; }
    v_endif;
    dst_reg[out * 32 + n] = chosen;
  }
}

template <Monoid M>
[[gnu::noinline]] void across() {
#pragma GCC unroll 1
  for (int b = 0; b < 8; ++b) {
    const int at = band(b);
    vFloat total = merged<M>(dst_reg[at], dst_reg[at + 1]);
    total = merged<M>(total, merged<M>(dst_reg[at + 8], dst_reg[at + 9]));
    // Doubling the distance gives every lane the same tree of sums, and so the same bits.
#pragma GCC unroll 3
    for (int distance = 4; distance > 0; distance /= 2) {
      vFloat other = total;
#pragma GCC unroll 4
      for (int n = 0; n < distance; ++n) {
        other = subvec_shflror1(other);
      }
      total = merged<M>(total, other);
    }
#pragma GCC unroll 4
    for (int s = 0; s < 4; ++s) {
      dst_reg[at + strip(s)] = total;
    }
  }
}

// With IS_SPREAD, the first row stands for the result.
template <Monoid M, bool IS_SPREAD>
[[gnu::noinline]] void down() {
#pragma GCC unroll 1
  for (int s = 0; s < 4; ++s) {
    const int at = strip(s);
    vFloat total = dst_reg[at];
#pragma GCC unroll 1
    for (int b = 1; b < (IS_SPREAD ? 1 : 8); ++b) {
      total = merged<M>(total, dst_reg[at + band(b)]);
    }
    vFloat second = total, third = total, fourth = total;
    subvec_transp(total, second, third, fourth);
    if constexpr (!IS_SPREAD) {
      total = merged<M>(merged<M>(total, second), merged<M>(third, fourth));
    }
#pragma GCC unroll 1
    for (int b = 0; b < 8; ++b) {
      dst_reg[at + band(b)] = total;
    }
  }
}

[[gnu::noinline]] inline void mask(int32_t rows, int32_t columns, uint32_t fill) {
#pragma GCC unroll 1
  for (int n = 0; n < 32; ++n) {
    const int32_t y = n / 4 * 4, x = n % 2 + n % 4 / 2 * 16, at = band(n / 4) + strip(n % 4);
    vInt below = vInt(rows - y - 1) - lane_row(), beside = vInt(columns - x - 1) - lane_column();
    vFloat filler = as<vFloat>(vUInt(fill));
    v_if(below < 0) { dst_reg[at] = filler; }
    v_endif;
    v_if(beside < 0) { dst_reg[at] = filler; }
    v_endif;
  }
}

// Bits added to those of 2^23 count in ones, which saves a conversion.
template <bool IS_DOWN>
[[gnu::noinline]] void iota(uint32_t first) {
#pragma GCC unroll 1
  for (int n = 0; n < 32; ++n) {
    const int32_t start = IS_DOWN ? n / 4 * 4 : n % 2 + n % 4 / 2 * 16;
    vFloat count = as<vFloat>((IS_DOWN ? lane_row() : lane_column()) + vInt(0x4b000000 + start));
    count = count - 8388608.0f;
    dst_reg[band(n / 4) + strip(n % 4)] = count + as<vFloat>(vUInt(first));
  }
}

// To the nearest float with DROPPED fewer bits, ties to even; from LIMIT on, to infinity.
template <int DROPPED, int32_t LIMIT>
[[gnu::noinline]] void round() {
#pragma GCC unroll 1
  for (int n = 0; n < 32; ++n) {
    vFloat value = dst_reg[n];
    vUInt word = as<vUInt>(magnitude(value));
    word = word + (word << (31 - DROPPED) >> 31) + ((1u << (DROPPED - 1)) - 1);
    vInt rounded = as<vInt>(word >> DROPPED << DROPPED);
    v_if(rounded >= LIMIT) { rounded = 0x7f800000; }
    v_endif;
    v_if(magnitude(value) < 0x7f800000) { dst_reg[n] = copysgn(as<vFloat>(rounded), value); }
    v_endif;
  }
}

template <typename Function, typename... Arguments>
inline void on(uint32_t tile, Function function, Arguments... arguments) {
  _llk_math_eltwise_unary_sfpu_params_(function, tile, VectorMode::RC_custom, arguments...);
}
}  // namespace vector
#endif

[[gnu::noinline]] inline void vector_init() { MATH(SFPU_UNARY_INIT(unused)); }

template <Monoid M>
[[gnu::noinline]] void merge(uint32_t a, uint32_t b, uint32_t out) {
  MATH((vector::on(0, vector::merge<M>, a, b, out)));
}

inline void move(uint32_t from, uint32_t out) { MATH((vector::on(0, vector::move, from, out))); }

// The API's own moves a bf16 DST in an integer format, which simulators lack.
// The gcc of sfpi crashes on this if it knows an argument to be constant.
[[gnu::noipa]] inline void where(uint32_t test, uint32_t yes, uint32_t no, uint32_t out) {
  MATH((vector::on(0, vector::where, test, yes, no, out)));
}

// Fills each row with its reduction.
template <Monoid M>
[[gnu::noinline]] void across(uint32_t tile) {
  MATH((vector::on(tile, vector::across<M>)));
}

// Fills each column with its reduction.
template <Monoid M>
[[gnu::noinline]] void down(uint32_t tile) {
  MATH((vector::on(tile, vector::down<M, false>)));
}

[[gnu::noinline]] inline void mask(uint32_t tile, int32_t rows, int32_t columns, float fill) {
  if (rows < 32 || columns < 32) {
    MATH((vector::on(tile, vector::mask, rows, columns, bits(fill))));
  }
}

inline void spread_down(uint32_t tile) {
  MATH((vector::on(tile, vector::down<Monoid::add, true>)));
}

inline void spread_across(uint32_t tile) {
  mask(tile, 32, 1, 0.0f);
  across<Monoid::add>(tile);
}

inline void iota_down(uint32_t tile, float first) {
  MATH((vector::on(tile, vector::iota<true>, bits(first))));
}

inline void iota_across(uint32_t tile, float first) {
  MATH((vector::on(tile, vector::iota<false>, bits(first))));
}

inline void round_bf16(uint32_t tile) { MATH((vector::on(tile, vector::round<16, 0x7f800000>))); }
inline void round_f16(uint32_t tile) { MATH((vector::on(tile, vector::round<13, 0x47800000>))); }

}  // namespace kopt
