#include <algorithm>
#include <deque>
#include <forgery/data/blending.hpp>
#include <forgery/data/inpainting.hpp>
#include <limits>

namespace forgery::synthesis {
namespace {

constexpr int patch_side = 16;

/// A patch's top left pixel, or the step from one patch to another.
struct Spot {
  int x = 0;
  int y = 0;
};

class PatchFiller {
public:
  PatchFiller(Image& image, const GreyImage& hole)
      : image_(image), hole_(hole), known_(image.width(), image.height()), sums_(hole.width() + 1, hole.height() + 1) {
    for (int y = 0; y < hole.height(); ++y) {
      for (int x = 0, in_row = 0; x < hole.width(); ++x) {
        in_row += hole.at(x, y) != 0 ? 1 : 0;
        sums_.at(x + 1, y + 1) = sums_.at(x + 1, y) + in_row;
        std::fill_n(&known_.at(x, y), 3, hole.at(x, y) != 0 ? 0 : 255);
      }
    }
    for (int y = 0; y + patch_side <= hole.height(); y += 3) {
      for (int x = 0; x + patch_side <= hole.width(); x += 3) {
        if (intact({x, y})) sources_.push_back({x, y});
      }
    }
  }

  /// False when not one whole patch lies outside the hole.
  bool fill(Random& random) {
    if (sources_.empty()) return false;
    for (const Spot target : targets_from_edge(random.integer(8, 12))) copy(best_source(target, random), target);
    return true;
  }

private:
  int missing(Spot at) const {
    const int right = at.x + patch_side, bottom = at.y + patch_side;
    return sums_.at(right, bottom) - sums_.at(at.x, bottom) - sums_.at(right, at.y) + sums_.at(at.x, at.y);
  }

  bool intact(Spot at) const {
    return at.x >= 0 && at.y >= 0 && at.x + patch_side <= hole_.width() && at.y + patch_side <= hole_.height() &&
           missing(at) == 0;
  }

  /// Overlapping patches that cover the hole: those on its edge, and then their neighbours, breadth first.
  std::vector<Spot> targets_from_edge(int stride) const {
    const int last_x = hole_.width() - patch_side, last_y = hole_.height() - patch_side;
    GreyImage queued((last_x + stride - 1) / stride + 1, (last_y + stride - 1) / stride + 1);
    const auto patch_of = [&](Spot cell) {
      return Spot{std::min(cell.x * stride, last_x), std::min(cell.y * stride, last_y)};
    };
    std::vector<Spot> cells;
    const auto visit = [&](Spot cell, int most_missing) {
      if (cell.x < 0 || cell.y < 0 || cell.x >= queued.width() || cell.y >= queued.height()) return;
      const int count = missing(patch_of(cell));
      if (queued.at(cell.x, cell.y) != 0 || count == 0 || count > most_missing) return;
      queued.at(cell.x, cell.y) = 1;
      cells.push_back(cell);
    };
    constexpr int whole = patch_side * patch_side;
    for (const int most_missing : {whole / 2, whole - 1}) {
      for (int y = 0; y < queued.height(); ++y) {
        for (int x = 0; x < queued.width(); ++x) visit({x, y}, most_missing);
      }
    }
    std::vector<Spot> targets;
    while (targets.size() < cells.size()) {
      const Spot cell = cells[targets.size()];
      targets.push_back(patch_of(cell));
      for (const Spot step : {Spot{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) visit({cell.x + step.x, cell.y + step.y}, whole);
    }
    return targets;
  }

  int mismatch(Spot source, Spot target) const {
    int sum = 0;
    for (int y = 0; y < patch_side; ++y) {
      const std::uint8_t* from = image_.row(source.y + y) + 3 * source.x;
      const std::uint8_t* to = image_.row(target.y + y) + 3 * target.x;
      const std::uint8_t* known = known_.row(target.y + y) + 3 * target.x;
      for (int i = 0; i < 3 * patch_side; ++i) {
        const std::uint8_t offered = from[i] & known[i], wanted = to[i] & known[i];
        sum += std::abs(offered - wanted);
      }
    }
    return sum;
  }

  /// Tries the steps that served the latest patches, some sources at random, and then ever nearer the best so far.
  Spot best_source(Spot target, Random& random) {
    Spot best;
    int least = std::numeric_limits<int>::max();
    const auto consider = [&](Spot source) {
      if (!intact(source)) return;
      const int cost = mismatch(source, target);
      if (cost < least) least = cost, best = source;
    };
    for (const Spot step : recent_steps_) consider({target.x + step.x, target.y + step.y});
    for (int i = 0; i < 20; ++i) consider(sources_[random.integer(0, static_cast<int>(sources_.size()) - 1)]);
    for (const int reach : {16, 16, 8, 8, 4, 4, 2, 2, 1, 1}) {
      consider({best.x + random.integer(-reach, reach), best.y + random.integer(-reach, reach)});
    }
    recent_steps_.push_back({best.x - target.x, best.y - target.y});
    if (recent_steps_.size() > 12) recent_steps_.pop_front();
    return best;
  }

  /// Where an earlier patch has been, the new one fades in from its own edge.
  void copy(Spot source, Spot target) {
    for (int y = 0; y < patch_side; ++y) {
      for (int x = 0; x < patch_side; ++x) {
        if (hole_.at(target.x + x, target.y + y) == 0) continue;
        std::uint8_t* known = &known_.at(target.x + x, target.y + y);
        const int weight = *known == 0 ? 6 : std::min({x + 1, y + 1, patch_side - x, patch_side - y, 6});
        const std::uint8_t* from = &image_.at(source.x + x, source.y + y);
        std::uint8_t* to = &image_.at(target.x + x, target.y + y);
        for (int channel = 0; channel < 3; ++channel) {
          to[channel] = (from[channel] * weight + to[channel] * (6 - weight) + 3) / 6;
          known[channel] = 255;
        }
      }
    }
  }

  Image& image_;
  const GreyImage& hole_;
  Image known_;          ///< 255 in each channel of the pixels that are original or filled.
  Raster<int, 1> sums_;  ///< How many of the hole's pixels lie above and left of each point.
  std::vector<Spot> sources_;
  std::deque<Spot> recent_steps_;
};

}  // namespace

Image inpaint_smoothly(const Image& image, const GreyImage& hole) {
  Image filled(image.width(), image.height());
  match_seam(filled, image, hole);  // content without gradients
  return filled;
}

Image inpaint_with_patches(const Image& image, const GreyImage& hole, Random& random) {
  Image filled = image;
  return PatchFiller(filled, hole).fill(random) ? filled : inpaint_smoothly(image, hole);
}

}  // namespace forgery::synthesis
