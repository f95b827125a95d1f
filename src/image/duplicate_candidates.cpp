// Each patch gets a fingerprint: which of its 4x4 blocks are brighter than their neighbours. Compression rarely changes
// it. Patches on a coarse grid go into a table, and every patch of the image is looked up there.

#include "image/duplicate_candidates.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace forgery::duplicates {
namespace {

constexpr int block = 4, blocks = 4;         // a fingerprint has two bits for each of 4x4 blocks,
constexpr int patch = block * (blocks + 1);  // which are compared with the next ones
constexpr int anchor_stride = 4;
constexpr int least_shift = 12;
constexpr std::size_t least_seeds = 3;

/// For each pixel, the eight bits of the row of blocks that starts there.
GreyImage row_codes(const GreyImage& luma) {
  const int width = luma.width(), height = luma.height();
  GreyImage codes(width - patch + 1, height - 2 * block + 1);
  Raster<std::int16_t, 1> sums(width, block + 1);  // of the last rows' blocks, in a ring
  std::vector<std::int16_t> columns(width);
  std::vector<std::uint8_t> pairs(width);
  for (int y = 0; y + block <= height; ++y) {
    const std::uint8_t* in = luma.row(y);
    std::int16_t* __restrict column = columns.data(), * __restrict below = sums.row(y % (block + 1));
    for (int x = 0; x < width; ++x) column[x] = in[x] + in[x + width] + in[x + 2 * width] + in[x + 3 * width];
    for (int x = 0; x + block <= width; ++x) below[x] = column[x] + column[x + 1] + column[x + 2] + column[x + 3];
    if (y < block) continue;
    const std::int16_t* here = sums.row((y - block) % (block + 1));
    std::uint8_t* __restrict pair = pairs.data(), * __restrict code = codes.row(y - block);
    for (int x = 0; x + 2 * block <= width; ++x) pair[x] = (here[x] > here[x + block]) + 2 * (here[x] > below[x]);
    for (int x = 0; x + patch <= width; ++x) {
      code[x] = pair[x] + 4 * pair[x + block] + 16 * pair[x + 2 * block] + 64 * pair[x + 3 * block];
    }
  }
  return codes;
}

void fingerprint_row(const GreyImage& codes, int y, std::vector<std::uint32_t>& prints) {
  const std::uint8_t *a = codes.row(y), *b = codes.row(y + block), *c = codes.row(y + 2 * block),
                     *d = codes.row(y + 3 * block);
  std::uint32_t* __restrict out = prints.data();
  for (std::size_t x = 0, end = prints.size(); x < end; ++x)
    out[x] = a[x] | b[x] << 8 | c[x] << 16 | std::uint32_t{d[x]} << 24;
}

/// Fingerprints of grid patches. One that many share, as those of plain gradients are, says nothing and is dropped.
class AnchorTable {
public:
  explicit AnchorTable(std::size_t anchors)
      : slots_(std::bit_ceil(2 * anchors + 2)),
        present_(slots_.size() / 4),
        shift_(64 - std::countr_zero(slots_.size() * 16)) {}

  void insert(std::uint32_t print, Point where) {
    const std::uint64_t hash = hash_of(print);
    Slot& slot = slots_[hash / 16];
    if (slot.sharers == 0) slot = {print, where};
    if (slot.print != print) return;  // losing a few anchors costs nothing
    const std::uint64_t bit = std::uint64_t{1} << hash % 64;
    ++slot.sharers <= 2 ? present_[hash / 64] |= bit : present_[hash / 64] &= ~bit;
  }

  /// Most patches are turned away by one bit, which stays in the cache.
  const Point* find(std::uint32_t print) const {
    const std::uint64_t hash = hash_of(print);
    if ((present_[hash / 64] >> hash % 64 & 1) == 0) return nullptr;
    return slots_[hash / 16].print == print ? &slots_[hash / 16].where : nullptr;
  }

private:
  struct Slot {
    std::uint32_t print;
    Point where;
    int sharers;
  };

  std::uint64_t hash_of(std::uint32_t print) const { return print * 0x9e3779b97f4a7c15 >> shift_; }

  std::vector<Slot> slots_;
  std::vector<std::uint64_t> present_;
  int shift_;
};

/// Whether two patches agree in brightness, judged by a few of their rows.
bool look_alike(const GreyImage& luma, Point a, Point b) {
  constexpr int rows = 4, columns = 16, levels = 14;
  int difference = 0;
  for (int row = 0; row < rows; ++row) {
    const std::uint8_t *first = luma.row(a.y + 5 * row + 2) + a.x + 2, *second = luma.row(b.y + 5 * row + 2) + b.x + 2;
#pragma GCC unroll 1
    for (int x = 0; x < columns; ++x) difference += std::abs(first[x] - second[x]);
  }
  return difference < rows * columns * levels;
}

}  // namespace

std::vector<Candidate> find_candidates(const GreyImage& luma) {
  if (std::min(luma.width(), luma.height()) < patch) return {};
  const GreyImage codes = row_codes(luma);
  const int width = codes.width(), height = luma.height() - patch + 1;
  // Copies in a large photo are large, so its grid can be coarser.
  const int stride = luma.pixel_count() > 1'000'000 ? 4 * anchor_stride : anchor_stride;
  AnchorTable table(static_cast<std::size_t>(width / stride + 1) * (height / stride + 1));
  std::vector<std::uint32_t> prints(width);
  for (int y = 0; y < height; y += stride) {
    fingerprint_row(codes, y, prints);
    for (int x = 0; x < width; x += stride) table.insert(prints[x], {x, y});
  }

  std::vector<std::pair<Point, Point>> votes;  // a shift and its seed
  const std::size_t most_votes = luma.pixel_count() / stride / stride * 4;
  for (int y = 0; y < height && votes.size() < most_votes; ++y) {
    fingerprint_row(codes, y, prints);
    for (int x = 0; x < width; ++x) {
      const Point* anchor = table.find(prints[x]);
      if (anchor == nullptr || std::max(std::abs(anchor->x - x), std::abs(anchor->y - y)) < least_shift) continue;
      if (!look_alike(luma, *anchor, {x, y})) continue;
      const auto [first, second] = std::minmax({*anchor, Point{x, y}});
      votes.push_back({{second.x - first.x, second.y - first.y}, {first.x + patch / 2, first.y + patch / 2}});
    }
  }

  std::ranges::sort(votes);
  std::vector<Candidate> candidates;
  for (auto first = votes.begin(), end = first; first != votes.end(); first = end) {
    end = std::find_if(first, votes.end(), [&](const auto& vote) { return vote.first != first->first; });
    if (static_cast<std::size_t>(end - first) < least_seeds) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{first->first});
    for (auto vote = first; vote != end; ++vote) candidate.seeds.push_back(vote->second);
  }
  std::ranges::stable_sort(candidates, std::greater(), [](const Candidate& c) { return c.seeds.size(); });
  return candidates;
}

}  // namespace forgery::duplicates
