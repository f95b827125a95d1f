#pragma once

#include <cstdint>
#include <forgery/eval/metrics.hpp>
#include <span>
#include <vector>

namespace forgery {

struct TsneOptions {
  double perplexity = 30;  ///< About how many neighbours a point has; at most a third of the points.
  int iterations = 500;
  std::uint64_t seed = 0;
};

/// Places vectors of one length on a plane so that near ones stay near (van der Maaten and Hinton, 2008).
/// It is exact, so time and memory grow with the square of their number: pass some hundreds.
std::vector<PlotPoint> tsne(std::span<const std::vector<float>> vectors, const TsneOptions& options = {});

}  // namespace forgery
