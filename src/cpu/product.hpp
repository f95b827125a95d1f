#pragma once

// The register tile at the heart of every dense convolution and its gradients.
// Operands are 32-bit units: a pair of bf16 where the processor has their dot product, and otherwise one float.

#include "cpu/vector.hpp"

namespace forgery::cpu {
namespace {

#ifdef __AVX512BF16__
template <class T>
constexpr int per_unit = std::is_same_v<T, bf16> ? 2 : 1;
#else
template <class T>
constexpr int per_unit = 1;
#endif

/// What a unit's values are stored as.
template <class T>
using Operand = std::conditional_t<per_unit<T> == 2, bf16, float>;

/// `x` after a round trip through T.
template <class T>
FORGERY_INLINE Vec rounded_as(Vec x) {
  T stored[lanes];
  store(stored, x);
  return load(stored);
}

/// Values that T holds exactly, placed as the first or second of each lane's unit.
template <class T>
FORGERY_INLINE Bits in_half(Vec x, int half) {
  return per_unit<T> == 2 && half == 0 ? (Bits)x >> 16 : (Bits)x;
}

/// One unit in every lane. A pair of bf16 is not a float, so it is moved as bits.
FORGERY_INLINE Vec splat_unit(const float* unit) {
  std::uint32_t bits = 0;
  __builtin_memcpy(&bits, unit, sizeof bits);
  return (Vec)(Bits{} + bits);
}

// A tile is `tile_rows(vectors)` by `vectors`: enough independent sums to hide the latency, and no spills.
constexpr int max_vectors = lanes == 16 ? 4 : 2;
constexpr int max_tile_rows = lanes == 16 ? 16 : 12;
constexpr int tile_rows(int vectors) { return smaller(max_tile_rows, (lanes == 16 ? 24 : 12) / vectors); }

/// An even split of the output channels into panels of at most `max_vectors` vectors.
struct Panels {
  int vectors, count;

  explicit Panels(int outputs) : vectors(divide_up(outputs, lanes)), count(divide_up(vectors, max_vectors)) {}
  int first(int panel) const { return panel * vectors / count; }
  int width(int panel) const { return first(panel + 1) - first(panel); }
};

/// Calls `task(tile, first_panel, end_panel)`. With too few tiles to share out evenly, threads split the panels too.
template <class Task>
void share_panels(Backend& backend, int tiles, const Panels& panels, const Task& task) {
  const int threads = thread_count(backend);
  const int groups = tiles % threads == 0 || tiles >= 4 * threads ? 1 : smaller(panels.count, threads);
  parallel_for(backend, tiles * groups, [&](int index) {
    const int group = index % groups;
    task(index / groups, group * panels.count / groups, (group + 1) * panels.count / groups);
  });
}

template <class T>
int input_count(const kernel::ConvInput<T>& in) {
  int count = 0;
  for (int source = 0; source < in.source_count; ++source) count += in.channels[source];
  return count;
}

/// A stretch of the dimension that is summed over: `steps` units of the left operand, from `offset` on.
struct Segment {
  int offset, steps;
};

/// out[row][v] = start[row * start_stride + v] + sum over steps of left[row * RowStride + step * step_stride]
/// right[step][v]
template <class T, int Vectors, int RowStride>
[[gnu::noinline]] void multiply(const float* left, Index step_stride, const Segment* segment, const Segment* end,
                                const Vec* right, const Vec* start, int start_stride, Vec* out) {
  constexpr int rows = tile_rows(Vectors);
  Vec sums[rows][Vectors];
  FORGERY_UNROLL
  for (int i = 0; i < rows * Vectors; ++i)
    sums[i / Vectors][i % Vectors] = start[i / Vectors * start_stride + i % Vectors];
  do {
    const float* a = left + segment->offset;
    const Vec* const last = right + segment->steps * Vectors;
    do {
      Vec b[Vectors];
      FORGERY_UNROLL
      for (int v = 0; v < Vectors; ++v) b[v] = in_register(right[v]);
      FORGERY_UNROLL
      for (int row = 0; row < rows; ++row) {
        const Vec unit = splat_unit(a + row * RowStride);
        FORGERY_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          if constexpr (per_unit<T> == 2) {
            // With the intrinsic, GCC 12 copies each sum to another register and back.
            asm("vdpbf16ps %2, %1, %0" : "+v"(sums[row][v]) : "v"(b[v]), "v"(unit));
          } else {
            sums[row][v] += unit * b[v];
          }
        }
      }
      a += step_stride;
      right += Vectors;
    } while (right != last);
  } while (++segment != end);
  FORGERY_UNROLL
  for (int i = 0; i < rows * Vectors; ++i) out[i] = sums[i / Vectors][i % Vectors];
}

/// Cuts maps into tiles of whole images, or of part of one. A tile is staged with its halo, and its positions are
/// counted straight through the padded rows, so that each tap is just an offset.
struct Tiling {
  kernel::Extent extent;
  int halo, images = 1, rows, columns, down, across;

  struct Tile {
    int first_image, images, top, rows, left, columns;
  };

  /// `per_image` keeps images apart even where a 1x1 convolution could treat the batch as one row.
  Tiling(kernel::Extent map, int size, int wanted_positions, bool per_image) : extent(map), halo(size / 2) {
    if (size == 1) {
      extent = per_image ? kernel::Extent{map.batch, 1, map.height * map.width}
                         : kernel::Extent{1, 1, map.batch * map.height * map.width};
    }
    const auto split = [](int length, int most) {  // evenly, and into an even number, which suits two threads
      const int parts = divide_up(length, most);
      return divide_up(length, parts == 1 ? 1 : round_up(parts, 2));
    };
    columns = split(extent.width, size == 1 ? wanted_positions : 64);
    if (size == 1 && extent.width > 8 * wanted_positions) columns = wanted_positions;
    rows = split(extent.height, larger(1, wanted_positions / pitch()));
    down = divide_up(extent.height, rows);
    across = divide_up(extent.width, columns);
    if (per_image_count() == 1) images = split(extent.batch, larger(1, wanted_positions / (rows * pitch())));
  }

  int pitch() const { return columns + 2 * halo; }
  /// The staged positions of one image's part of a tile.
  int area() const { return (rows + 2 * halo) * pitch(); }
  int per_image_count() const { return down * across; }
  int count() const { return divide_up(extent.batch, images) * per_image_count(); }

  Tile operator[](int index) const {
    const int image = index / per_image_count() * images, top = index / across % down * rows,
              left = index % across * columns;
    return {image, smaller(images, extent.batch - image), top, smaller(rows, extent.height - top),
            left,  smaller(columns, extent.width - left)};
  }
  /// From an image's first output position to its last.
  int positions(const Tile& tile) const { return (tile.rows - 1) * pitch() + tile.columns; }
  Index pixel(int image, int y, int x) const { return (Index{image} * extent.height + y) * extent.width + x; }

  /// The part of one staged row that lies inside the map: positions `first` to `end` - 1, from `pixel` on.
  struct Stretch {
    int first, end;
    Index pixel;
  };

  /// Row `row` of the tile's `i`-th image, when it is staged with `margin` pixels around it.
  Stretch stretch(const Tile& tile, int margin, int i, int row) const {
    const int y = tile.top + row - margin, origin = tile.left - margin;
    if (i >= tile.images || row >= tile.rows + 2 * margin || y < 0 || y >= extent.height) return {};
    const int first = larger(0, origin), end = smaller(extent.width, tile.left + tile.columns + margin);
    return {first - origin, end - origin, pixel(tile.first_image + i, y, first)};
  }
};

}  // namespace
}  // namespace forgery::cpu
