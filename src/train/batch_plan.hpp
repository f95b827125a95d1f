#pragma once

#include <forgery/core/ranks.hpp>
#include <forgery/train/recipe.hpp>

namespace forgery {

/// One rank's part of every step's batch. The batch is cut into pieces, which go through the network one after
/// another, and each piece is dealt out to the ranks. A step has the same samples whatever their number.
class BatchPlan {
public:
  struct Piece {
    int size;  ///< On all ranks together.
    int own;   ///< On this rank.
  };

  BatchPlan(const Recipe& recipe, const Ranks& ranks) : batch_(recipe.batch) {
    const int count = (recipe.batch - 1) / recipe.micro_batch / ranks.size() + 1;
    require(recipe.batch / count >= 2, "batch norm needs two images or more in a batch, and in each of its pieces");
    require(recipe.batch / count >= ranks.size(), "a batch of ", recipe.batch, " leaves some of the ", ranks.size(),
            " ranks without an image; make it a multiple of their number");
    for (int index = 0, first = 0; index < count; ++index) {
      Piece& piece = pieces_.emplace_back(Piece{(recipe.batch + index) / count, 0});
      for (int i = ranks.rank(); i < piece.size; i += ranks.size(), ++piece.own) places_.push_back(first + i);
      first += piece.size;
    }
  }

  const std::vector<Piece>& pieces() const { return pieces_; }
  int samples_per_step() const { return static_cast<int>(places_.size()); }

  /// Where this rank's sample number `own_index` is in the run's stream of samples.
  std::uint64_t stream_index(std::uint64_t own_index) const {
    return own_index / places_.size() * batch_ + places_[own_index % places_.size()];
  }

private:
  int batch_;
  std::vector<Piece> pieces_;
  std::vector<int> places_;
};

}  // namespace forgery
