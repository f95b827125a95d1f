#include <forgery/eval/tsne.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <forgery/core/random.hpp>

namespace forgery {
namespace {

using SquareMatrix = std::vector<std::vector<double>>;

SquareMatrix squared_distances(std::span<const std::vector<float>> vectors) {
  SquareMatrix distances(vectors.size(), std::vector<double>(vectors.size()));
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    require(vectors[i].size() == vectors[0].size(), "t-SNE needs vectors of one length");
    for (std::size_t j = 0; j < i; ++j) {
      double sum = 0;
      for (std::size_t k = 0; k < vectors[i].size(); ++k) sum += std::pow(double{vectors[i][k]} - vectors[j][k], 2);
      distances[i][j] = distances[j][i] = sum;
    }
  }
  return distances;
}

/// A Gaussian over the others' distances from point `self`, whose width is bisected to give the perplexity.
std::vector<double> neighbour_chances(std::vector<double> distances, std::size_t self, double perplexity) {
  distances[self] = distances[(self + 1) % distances.size()];
  const auto [nearest, farthest] = std::ranges::minmax(distances);
  for (double& distance : distances) distance = farthest > nearest ? (distance - nearest) / (farthest - nearest) : 0;

  std::vector<double> chances(distances.size());
  double low = -10;  // Bounds on the logarithm of the precision.
  double high = 30;
  for (int step = 0; step < 20; ++step) {
    const double middle = (low + high) / 2;
    const double precision = std::exp(middle);
    double sum = 0;
    double weighted_distance = 0;
    for (std::size_t j = 0; j < chances.size(); ++j) {
      chances[j] = j == self ? 0 : std::exp(-precision * distances[j]);
      sum += chances[j];
      weighted_distance += chances[j] * distances[j];
    }
    for (double& chance : chances) chance /= sum;
    const double entropy = std::log(sum) + precision * weighted_distance / sum;
    (entropy > std::log(perplexity) ? low : high) = middle;
  }
  return chances;
}

using Coordinates = std::vector<std::array<double, 2>>;

/// Of the divergence between the symmetric `chances` and the points' Student-t similarities.
Coordinates divergence_gradient(const SquareMatrix& chances, const Coordinates& points, double exaggeration) {
  const std::size_t count = points.size();
  Coordinates pull(count);
  Coordinates push(count);
  double similarity_sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const std::array offset{points[i][0] - points[j][0], points[i][1] - points[j][1]};
      const double similarity = 1 / (1 + offset[0] * offset[0] + offset[1] * offset[1]);
      similarity_sum += 2 * similarity;
      for (const int axis : {0, 1}) {
        const double force = similarity * offset[axis];
        pull[i][axis] += chances[i][j] * force;
        pull[j][axis] -= chances[i][j] * force;
        push[i][axis] += similarity * force;
        push[j][axis] -= similarity * force;
      }
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (const int axis : {0, 1}) pull[i][axis] = 4 * (exaggeration * pull[i][axis] - push[i][axis] / similarity_sum);
  }
  return pull;
}

}  // namespace

std::vector<PlotPoint> tsne(std::span<const std::vector<float>> vectors, const TsneOptions& options) {
  const std::size_t count = vectors.size();
  if (count < 2) return std::vector<PlotPoint>(count);
  const auto size = static_cast<double>(count);
  const double perplexity = std::max(1.0, std::min(options.perplexity, (size - 1) / 3));
  SquareMatrix chances = squared_distances(vectors);
  for (std::size_t i = 0; i < count; ++i) {
    chances[i] = neighbour_chances(chances[i], i, perplexity);
    for (std::size_t j = 0; j < i; ++j) chances[i][j] = (chances[i][j] + chances[j][i]) / (2 * size);
  }

  Random random(options.seed);
  Coordinates points(count);
  Coordinates velocities(count);
  for (auto& point : points) point = {1e-4 * random.normal(), 1e-4 * random.normal()};
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    const bool early = iteration < options.iterations / 4;  // Stronger attraction lets clusters form first.
    const double exaggeration = early ? 12 : 1;
    const double rate = size / exaggeration / 4;  // The largest that is stable.
    const Coordinates gradient = divergence_gradient(chances, points, exaggeration);
    for (std::size_t i = 0; i < count; ++i) {
      for (const int axis : {0, 1}) {
        velocities[i][axis] = (early ? 0.5 : 0.8) * velocities[i][axis] - rate * gradient[i][axis];
        points[i][axis] += velocities[i][axis];
      }
    }
  }
  std::vector<PlotPoint> places(count);
  for (std::size_t i = 0; i < count; ++i) places[i] = {points[i][0], points[i][1]};
  return places;
}

}  // namespace forgery
