// Integer arithmetic as the IR defines it.
#include <cstdint>

namespace kopt {

constexpr int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
constexpr int32_t most(int32_t a, int32_t b) { return a < b ? b : a; }

// Rounds down, and gives 0 for a divisor of 0.
constexpr int32_t over(int32_t a, int32_t b) {
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

}  // namespace kopt
