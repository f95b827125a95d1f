#pragma once

#include <forgery/core/ranks.hpp>
#include <forgery/ops/elementwise.hpp>

namespace forgery {

/// While one lives, its thread's batch is one part of a batch that all ranks hold together: batch norm and the losses
/// are those of the whole. It must outlive the backward pass, after which the ranks' gradients add up to the whole's.
class JoinedBatch {
public:
  /// `share` is this rank's share of the images.
  JoinedBatch(Ranks& ranks, double share)
      : ranks(ranks), share(share), outer_(std::exchange(active(), ranks.size() > 1 ? this : nullptr)) {}
  JoinedBatch(const JoinedBatch&) = delete;
  JoinedBatch& operator=(const JoinedBatch&) = delete;
  ~JoinedBatch() { active() = outer_; }

  static JoinedBatch*& active() {
    thread_local JoinedBatch* batch = nullptr;
    return batch;
  }

  Ranks& ranks;
  const double share;

private:
  JoinedBatch* outer_;
};

/// This rank's share of the batch.
inline double batch_share() { return JoinedBatch::active() != nullptr ? JoinedBatch::active()->share : 1; }

/// From a sum over this rank's images, the sum over the whole batch.
template <class R>
Tensor<R> joined_sum(const Tensor<R>& part) {
  if (JoinedBatch::active() == nullptr) return part;
  if constexpr (std::is_same_v<R, float>) {
    Tensor<R> whole = part * 1;  // a copy, through which the gradient passes unchanged
    JoinedBatch::active()->ranks.add_up(whole);
    return whole;
  } else {
    fail(ErrorCode::invalid_argument, "ranks cannot join a batch in double precision");
  }
}

/// The same for a mean.
template <class R>
Tensor<R> joined_mean(const Tensor<R>& part) {
  return JoinedBatch::active() != nullptr ? joined_sum(part * batch_share()) : part;
}

}  // namespace forgery
