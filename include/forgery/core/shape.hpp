#pragma once

#include <algorithm>
#include <array>
#include <forgery/core/error.hpp>
#include <forgery/core/scalar.hpp>
#include <initializer_list>

namespace forgery {

/// Up to four sizes. Feature maps are [batch, height, width, channels]. Negative axes count from the end.
class Shape {
public:
  static constexpr int max_rank = 4;

  Shape() = default;
  Shape(std::initializer_list<Index> sizes) : rank_(static_cast<int>(sizes.size())) {
    require(rank_ <= max_rank, "a shape has at most ", max_rank, " axes, not ", rank_);
    std::ranges::copy(sizes, sizes_.begin());
    double count = 1;
    for (const Index size : sizes) count *= static_cast<double>(std::max<Index>(size, 0));
    require(count >= 1 && count < 0x1p56, "no tensor can have the shape ", *this);
  }

  int rank() const { return rank_; }
  Index operator[](int axis) const { return sizes_[position(axis)]; }
  Index count() const { return count(0, rank_); }
  /// The product of the sizes of axes `first` to `end` - 1.
  Index count(int first, int end) const {
    Index product = 1;
    for (int axis = first; axis < end; ++axis) product *= sizes_[axis];
    return product;
  }

  /// `axis` counted from the front.
  int position(int axis) const {
    require(axis >= -rank_ && axis < rank_, "the shape ", *this, " has no axis ", axis);
    return axis < 0 ? axis + rank_ : axis;
  }

  Shape with(int axis, Index size) const {
    Shape changed = *this;
    changed.sizes_[position(axis)] = size;
    require(size > 0, "no tensor can have the shape ", changed);
    return changed;
  }

  /// The same sizes behind leading ones, as broadcasting lines them up.
  Shape padded(int rank = max_rank) const {
    Shape longer;
    longer.rank_ = rank;
    std::copy_n(sizes_.begin(), rank_, longer.sizes_.begin() + (rank - rank_));
    return longer;
  }

  bool operator==(const Shape&) const = default;

  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    out << '[';
    for (int axis = 0; axis < shape.rank_; ++axis) out << (axis > 0 ? ", " : "") << shape.sizes_[axis];
    return out << ']';
  }

private:
  std::array<Index, max_rank> sizes_{1, 1, 1, 1};
  int rank_ = 0;
};

}  // namespace forgery
