#pragma once

#include <algorithm>
#include <forgery/models/network.hpp>
#include <vector>

namespace forgery {

/// Cuts one side of an image into the fewest tiles of equal length that overlap enough to hide their seams.
/// Tiles start at multiples of 32, so that all of them see JPEG's grid, and the network's own, as the whole image does.
class AxisTiles {
public:
  static constexpr int overlap = 96;

  AxisTiles(int side, int longest) : padded_(static_cast<int>(Network<float>::padded(side))) {
    constexpr int step = Network<float>::side_multiple;
    const int count = padded_ <= longest ? 1 : (padded_ - overlap - 1) / (longest - overlap) + 1;
    length_ = static_cast<int>(Network<float>::padded((padded_ + Index{count - 1} * overlap + count - 1) / count));
    for (Index i = 0; i < count; ++i)
      starts_.push_back(i == 0 ? 0 : (padded_ - length_) / step * i / (count - 1) * step);
  }

  int count() const { return static_cast<int>(starts_.size()); }
  int length() const { return length_; }
  int start(int tile) const { return starts_[tile]; }

  /// The tile's share in each of its positions. Shares fade towards a tile's ends, where it sees least, and sum to 1.
  std::vector<float> shares(int tile) const {
    std::vector<float> shares(length_);
    for (int i = 0; i < length_; ++i) {
      float total = 0;
      for (int other = std::max(tile - 2, 0); other < std::min(tile + 3, count()); ++other) {
        total += confidence(starts_[tile] + i - starts_[other]);
      }
      shares[i] = confidence(i) / total;
    }
    return shares;
  }

private:
  float confidence(int position) const {
    const auto depth = static_cast<float>(std::clamp(std::min(position + 1, length_ - position), 0, overlap));
    return depth * depth;
  }

  int padded_;
  int length_ = 0;
  std::vector<int> starts_;
};

}  // namespace forgery
