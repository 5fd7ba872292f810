// Moves windows of tiled tensors to and from circular buffers.
#include "api/dataflow/dataflow_api.h"

namespace kopt {

constexpr int32_t EDGE = 32, FACE = 16;
// A read from DRAM must start as far into 64 bytes as its destination does.
constexpr uint32_t LINE = 64;

// A plane is one position on all axes but the last two, which lie in tiles.
struct Point {
  int32_t plane, y, x;

  Point moved(const Point& step, int32_t times) const {
    return {plane + times * step.plane, y + times * step.y, x + times * step.x};
  }
  bool is(int32_t p, int32_t row, int32_t column) const {
    return plane == p && y == row && x == column;
  }
};

struct Window {
  Point origin;
  int32_t rows;
  Point down;
  int32_t columns;
  Point across;

  // The part that lies in one hardware tile of the block.
  Window tile(int32_t row, int32_t column) const {
    return {origin.moved(down, row).moved(across, column), least(rows - row, EDGE), down,
            least(columns - column, EDGE), across};
  }
  bool starts_a_tile() const {
    return (origin.y | origin.x) % EDGE == 0 && (rows == 1 || down.is(0, 1, 0)) &&
           (columns == 1 || across.is(0, 0, 1));
  }
};

// A tile is four faces of 16 by 16, each row-major.
inline uint32_t in_tile(uint32_t y, uint32_t x) {
  return (y & FACE) * EDGE + (x & FACE) * FACE + y % FACE * FACE + x % FACE;
}

template <typename Element, typename Pages>
struct Tensor {
  static constexpr uint32_t TILE_BYTES = EDGE * EDGE * sizeof(Element);
  using Elements = volatile tt_l1_ptr Element*;

  Pages pages;
  uint32_t height, width;
  uint32_t staging;  // One line of L1, for what is not a whole tile.

  uint32_t page(const Point& at) const {
    const uint32_t down = (height + EDGE - 1) / EDGE, across = (width + EDGE - 1) / EDGE;
    return (at.plane * down + uint32_t(at.y) / EDGE) * across + uint32_t(at.x) / EDGE;
  }

  // Calls `move` on each run of elements that are adjacent both in the tensor and in the tile.
  template <typename Move>
  void each_run(const Window& part, uint32_t tile, Move move) const {
    for (int32_t row = 0; row < part.rows; ++row) {
      for (int32_t column = 0, length = 1; column < part.columns; column += length) {
        const Point at = part.origin.moved(part.down, row).moved(part.across, column);
        if (part.across.is(0, 0, 1)) {
          length = least(part.columns - column, FACE - most(at.x % FACE, column % FACE));
        }
        const uint32_t offset = in_tile(at.y, at.x) * sizeof(Element);
        move(pages.get_noc_addr(page(at)) + offset, staging + offset % LINE,
             Elements(tile) + in_tile(row, column), length);
      }
    }
  }

  [[gnu::noinline]] void read_runs(const Window& part, uint32_t tile) const {
    each_run(part, tile, [](uint64_t remote, uint32_t line, Elements own, int32_t length) {
      noc_async_read(remote, line, length * sizeof(Element));
      noc_async_read_barrier();
      for (int32_t n = 0; n < length; ++n) {
        own[n] = Elements(line)[n];
      }
    });
  }

  [[gnu::noinline]] void write_runs(const Window& part, uint32_t tile) const {
    each_run(part, tile, [](uint64_t remote, uint32_t line, Elements own, int32_t length) {
      const Elements staged = Elements(line);
      for (int32_t n = 0; n < length; ++n) {
        staged[n] = own[n];
      }
      [[maybe_unused]] const Element landed = staged[length - 1];  // A load waits for the stores.
      noc_async_write(line, remote, length * sizeof(Element));
      noc_async_writes_flushed();
    });
  }

  [[gnu::noinline]] static void zero_outside(uint32_t tile, int32_t rows, int32_t columns) {
    noc_async_read_barrier();
    for (int32_t row = 0; row < EDGE; ++row) {
      for (int32_t column = row < rows ? columns : 0; column < EDGE; ++column) {
        reinterpret_cast<Elements>(tile)[in_tile(row, column)] = 0;
      }
    }
  }

  [[gnu::noinline]] void read(const Window& window, uint32_t buffer, int32_t pitch,
                              bool zero_rows = false, bool zero_columns = false) const {
    for (int32_t row = 0; row < window.rows; row += EDGE) {
      uint32_t tile = get_write_ptr(buffer) + row / EDGE * pitch * TILE_BYTES;
      for (int32_t column = 0; column < window.columns; column += EDGE, tile += TILE_BYTES) {
        const Window part = window.tile(row, column);
        if (part.starts_a_tile()) {
          noc_async_read_page(page(part.origin), pages, tile);
        } else {
          read_runs(part, tile);
        }
        const int32_t rows = zero_rows ? part.rows : EDGE;
        const int32_t columns = zero_columns ? part.columns : EDGE;
        if (rows < EDGE || columns < EDGE) {
          zero_outside(tile, rows, columns);
        }
      }
    }
    noc_async_read_barrier();
  }

  [[gnu::noinline]] void write(const Window& window, uint32_t buffer, int32_t pitch) const {
    for (int32_t row = 0; row < window.rows; row += EDGE) {
      uint32_t tile = get_read_ptr(buffer) + row / EDGE * pitch * TILE_BYTES;
      for (int32_t column = 0; column < window.columns; column += EDGE, tile += TILE_BYTES) {
        const Window part = window.tile(row, column);
        if (part.starts_a_tile() && part.rows == least(height - part.origin.y, EDGE) &&
            part.columns == least(width - part.origin.x, EDGE)) {
          noc_async_write_page(page(part.origin), pages, tile);
        } else {
          write_runs(part, tile);
        }
      }
    }
    noc_async_write_barrier();
  }

  [[gnu::noinline]] Element look_up(const Point& at) const {
    const uint32_t offset = in_tile(at.y, at.x) * sizeof(Element), line = staging + offset % LINE;
    noc_async_read(pages.get_noc_addr(page(at)) + offset, line, sizeof(Element));
    noc_async_read_barrier();
    return *Elements(line);
  }
};

// The reader has the first line of buffer 0, and the writer the second.
template <typename Element, typename Layout>
auto tensor(const Layout& layout, uint32_t address, uint32_t height, uint32_t width, int line) {
  using Pages = decltype(TensorAccessor(layout, address));
  return Tensor<Element, Pages>{TensorAccessor(layout, address), height, width,
                                get_write_ptr(0) + line * LINE};
}

inline void send(int32_t word, uint32_t buffer) {
  *reinterpret_cast<volatile tt_l1_ptr int32_t*>(get_write_ptr(buffer)) = word;
}

}  // namespace kopt
