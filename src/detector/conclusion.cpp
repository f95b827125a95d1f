#include "detector/conclusion.hpp"

#include <climits>

namespace forgery {
namespace {

constexpr auto is_marked = [](float probability) { return probability >= 0.5F; };

/// Calls `visit(x, y)` for each pixel of one of the two areas.
template <class Visit>
void for_each_pixel(const ProbabilityMap& map, const Duplicate& duplicate, bool twin, Visit&& visit) {
  constexpr int cell = Duplicate::cell_size;
  const int left = duplicate.x + (twin ? duplicate.right : 0), top = duplicate.y + (twin ? duplicate.down : 0);
  for (int y = std::max(top, 0); y < std::min(top + cell * duplicate.cells.height(), map.height()); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + cell * duplicate.cells.width(), map.width()); ++x) {
      if (duplicate.cells.at((x - left) / cell, (y - top) / cell) != 0) visit(x, y);
    }
  }
}

/// The area's box, with the mean of the map's log-odds for a score.
Region survey(const ProbabilityMap& map, const Duplicate& duplicate, bool twin) {
  int left = INT_MAX, top = INT_MAX, right = 0, bottom = 0;
  double log_odds = 0, count = 0;
  for_each_pixel(map, duplicate, twin, [&](int x, int y) {
    left = std::min(left, x), top = std::min(top, y), right = std::max(right, x), bottom = std::max(bottom, y);
    log_odds += std::log((map.at(x, y) + 1e-9F) / (1 - map.at(x, y) + 1e-6F));
    ++count;
  });
  return {left, top, right - left + 1, bottom - top + 1, static_cast<float>(log_odds / count)};
}

}  // namespace

void add_copies(Detection& found, const std::vector<Duplicate>& duplicates, float probability) {
  // The two areas hold the same pixels, but only the copy has a seam, so the network suspects it more.
  std::vector<bool> twin_is_copy;
  for (const Duplicate& duplicate : duplicates) {
    Copy copy{survey(found.map, duplicate, false), survey(found.map, duplicate, true)};
    twin_is_copy.push_back(copy.to.score >= copy.from.score);
    if (!twin_is_copy.back()) std::swap(copy.from, copy.to);
    const float share = 1 / (1 + std::exp(2 * (copy.from.score - copy.to.score)));
    copy.to.score = std::max(probability * share, 0.5F);
    copy.from.score = probability * (1 - share);
    found.copies.push_back(copy);
    found.score = std::max(found.score, probability);
  }
  for (std::size_t i = 0; i < duplicates.size(); ++i) {
    for (const bool twin : {false, true}) {
      const float least = (twin == twin_is_copy[i] ? found.copies[i].to : found.copies[i].from).score;
      for_each_pixel(found.map, duplicates[i], twin,
                     [&](int x, int y) { found.map.at(x, y) = std::max(found.map.at(x, y), least); });
    }
  }
}

void reconcile(Detection& found, const Calibration& calibration) {
  if (std::ranges::none_of(found.map.samples(), is_marked)) {
    found.score = std::min(found.score, std::nextafter(calibration.forged_from, 0.F));
  } else if (found.score < calibration.inconclusive_from) {
    // Scaled rather than cut off, so that the map still ranks its pixels.
    const float scale = 0.49F / std::ranges::max(found.map.samples());
    for (float& p : found.map.samples()) p *= scale;
  }
}

void conclude(Detection& found, const Calibration& calibration) {
  const auto marked = static_cast<double>(std::ranges::count_if(found.map.samples(), is_marked));
  found.forged_fraction = static_cast<float>(marked / static_cast<double>(found.map.pixel_count()));
  if (marked > 0) found.regions = find_regions(found.map);
  found.verdict = found.score >= calibration.forged_from         ? Verdict::forged
                  : found.score >= calibration.inconclusive_from ? Verdict::inconclusive
                                                                 : Verdict::no_evidence;
}

}  // namespace forgery
