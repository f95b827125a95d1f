#include <algorithm>
#include <array>
#include <forgery/data/blending.hpp>
#include <forgery/data/edits.hpp>
#include <forgery/data/selections.hpp>
#include <forgery/data/synthesis.hpp>
#include <utility>

#include "pixels.hpp"

namespace forgery::synthesis {
namespace {

constexpr double most_forged_share = 0.6;
constexpr double least_region_share = 0.006;
constexpr int attempts_per_round = 8;
constexpr int least_whole_side = 32;

ImageSize size_of_photo(const Photo& photo) { return {photo.image.width(), photo.image.height()}; }

/// The deepest label that both belong under.
std::string joined_label(const std::string& label, const std::string& added) {
  if (label == "real") return added;
  std::string shared = added;
  while (!(label + '/').starts_with(shared + '/') && shared != "forged") shared.erase(shared.rfind('/'));
  return shared;
}

/// The state of one sample's rounds.
struct Forger {
  Sample& sample;
  const Photo& host;
  const Shot& shot;
  Box window;
  const DrawDonor& draw_donor;
  History history;
  Random& random;
  GreyImage host_objects;  ///< Read when first needed.

  double pixel_count() const { return sample.image.pixel_count(); }

  /// One of the host's objects, if it has one of which no more than `most_share` of the sample shows.
  Outline host_object(double most_share) {
    if (!host.read_mask || host.label != "real") return {};
    if (host_objects.empty()) host_objects = host.read_mask();
    Outline object = moved(shot.locate(trace_outline(host_objects, random)), window.corner() * -1);
    const double share = area_of(clipped(object, box_of(sample.image))) / pixel_count();
    return share >= least_region_share && share <= most_share ? object : Outline{};
  }

  Patch propose_splice(double area) {
    const Photo donor = draw_donor(random);
    Outline object;
    if (donor.read_mask && (donor.label != "real" || random.chance(0.7))) {
      object = trace_outline(donor.read_mask(), random);
      if (area_of(object) < least_region_share * pixel_count()) object.clear();
    }
    // Held to the host's range of scales, since otherwise sharpness alone would give a donor away.
    const int side = std::ceil(std::max(1.3 * std::sqrt(area), 0.8 * std::sqrt(pixel_count())));
    const History kind = donor.keep_pixels ? History::none : history;
    const Shot donor_shot(donor.image, draw_camera(kind, size_of_photo(donor), {side, side}, random));
    const auto pixels = [&](const Box& box) { return donor_shot.develop(box, random); };
    return splice(sample.image, {donor_shot.bounds(), pixels, donor_shot.locate(object)}, area, random);
  }

  Patch propose_copy_move(double area) {
    const auto in_shot = [&](Box box) {
      return Box{box.left + window.left, box.top + window.top, box.width, box.height};
    };
    const Box bounds = {-window.left, -window.top, shot.bounds().width, shot.bounds().height};
    const auto pixels = [&](const Box& box) {
      const bool in_sight = box.within(bounds) == box.within(bounds).within(box_of(sample.image));
      return in_sight ? crop(sample.image, box) : shot.develop(in_shot(box), random);
    };
    return copy_move(sample.image, {bounds, pixels, random.chance(0.5) ? host_object(0.3) : Outline{}}, area, random);
  }

  Patch propose_inpainting(double area) {
    return inpaint(sample.image, random.chance(0.4) ? host_object(0.3) : Outline{}, area, random);
  }

  /// Refuses a patch that is too small or too large, and with `must_show` one that changes next to nothing, as sky
  /// pasted on the same sky does: marking that as forged would teach only guessing.
  bool accept(const Patch& patch, bool must_show) {
    if (patch.box.empty()) return false;
    const Image before = crop(sample.image, patch.box);
    const Image after = blend(before, patch.pixels, patch.opacity);
    GreyImage marked = crop(sample.mask, patch.box);
    std::int64_t region = 0, added = 0, change = 0;
    for (std::size_t i = 0; i < marked.pixel_count(); ++i) {
      if (patch.opacity.samples()[i] < 128) continue;
      ++region;
      added += std::exchange(marked.samples()[i], 255) == 0 ? 1 : 0;
      for (std::size_t j = 3 * i; j < 3 * i + 3; ++j) change += std::abs(after.samples()[j] - before.samples()[j]);
    }
    const std::int64_t total = std::ranges::count(sample.mask.samples(), 255) + added;
    if (region < least_region_share * pixel_count() || total > most_forged_share * pixel_count()) return false;
    if (must_show && change < 3 * region) return false;
    for (int y = 0; y < patch.box.height; ++y) {
      std::copy_n(after.row(y), 3 * patch.box.width, &sample.image.at(patch.box.left, patch.box.top + y));
      std::copy_n(marked.row(y), patch.box.width, &sample.mask.at(patch.box.left, patch.box.top + y));
    }
    return true;
  }

  /// `propose` is given an area.
  template <class Propose>
  void try_round(const std::string& label, Propose propose) {
    for (int attempt = 0; attempt < attempts_per_round; ++attempt) {
      if (accept(propose(draw_area_share(random) * pixel_count()), attempt < attempts_per_round / 2)) {
        sample.label = joined_label(sample.label, label);
        return;
      }
    }
  }

  void forge_once() {
    const double chance = random.uniform();
    const int kind = chance < 0.5 ? 0 : chance < 0.85 ? 1 : 2;
    constexpr std::array proposals{&Forger::propose_splice, &Forger::propose_copy_move, &Forger::propose_inpainting};
    try_round(manual_labels()[kind], [&](double area) { return (this->*proposals[kind])(area); });
  }

  /// People have models repaint larger areas than they would retouch by hand, and mostly whole objects.
  void paint_once(const Photo& generated) {
    try_round(partial_label(generated.label), [&](double area) {
      const Outline object = random.chance(0.8) ? host_object(most_forged_share) : Outline{};
      return paint(sample.image, generated.image, object, std::min(2.5 * area, 0.55 * pixel_count()), random);
    });
  }
};

/// Where a crop starts along one axis: on the JPEG grid, and more often near the middle, where the subject is.
int draw_window_start(int slack, Random& random) {
  const double position = random.chance(0.5) ? random.uniform() : (random.uniform() + random.uniform()) / 2;
  const int starts = std::max(slack, 0) / jpeg_grid + 1;
  return static_cast<int>(position * starts) * jpeg_grid;
}

}  // namespace

std::vector<std::string> manual_labels() {
  return {"forged/partial/manual/splice", "forged/partial/manual/copy-move", "forged/partial/manual/inpainting"};
}

std::string partial_label(const std::string& full) {
  return "forged/partial" + full.substr(std::string_view("forged/full").size());
}

int draw_round_count(int most, Random& random) {
  int count = 1;
  while (random.chance(1.0 / 3)) count = count % most + 1;
  return count;
}

void tamper(Sample& sample, const Photo& host, const Shot& shot, const Box& window, const DrawDonor& draw_donor,
            History history, int rounds, Random& random, bool paint) {
  Forger forger{sample, host, shot, window, draw_donor, history, random};
  for (int round = 0; round < rounds; ++round) paint ? forger.paint_once(draw_donor(random)) : forger.forge_once();
}

Sample synthesize(const Photo& host, const DrawDonor& draw_donor, const Options& options, Random& random) {
  const bool whole = options.size == 0;
  ImageSize photo = size_of_photo(host);
  if (options.side_limit > 0)
    photo = {std::min(photo.width, options.side_limit), std::min(photo.height, options.side_limit)};
  const ImageSize size =
      whole ? ImageSize{std::max(photo.width, least_whole_side), std::max(photo.height, least_whole_side)}
            : ImageSize{options.size, options.size};
  Saving saving = options.processing ? draw_saving(whole, random) : Saving{};
  const bool shrunk = options.shrunk_share > 0 && random.chance(options.shrunk_share);
  if (shrunk && random.chance(0.6)) saving = {};  // generators' tools mostly write PNG
  const ImageSize canvas = saving.size_before(size);
  // Whoever saves without loss often started from uncompressed photos too.
  const History history = !options.processing                   ? History::none
                          : shrunk                              ? History::shrunk
                          : !saving.jpeg && random.chance(0.55) ? History::uncompressed
                          : random.chance(0.45)                 ? History::crisp
                                                                : History::any;
  Camera camera = draw_camera(host.keep_pixels ? History::none : history, photo, canvas, random);
  if (whole) camera.scale = 1, camera.flip = false;
  const Shot shot(host.image, camera);
  const Box window = {draw_window_start(shot.bounds().width - canvas.width, random),
                      draw_window_start(shot.bounds().height - canvas.height, random), canvas.width, canvas.height};

  Sample sample{shot.develop(window, random), GreyImage(canvas.width, canvas.height), "real", size.width, size.height};
  if (host.label != "real") {
    sample.mask =
        host.read_mask ? shot.frame_mask(host.read_mask(), window) : GreyImage(canvas.width, canvas.height, 255);
  }
  if (any_marked(sample.mask)) sample.label = host.label;
  Random forging(random.bits());  // of its own, so that all else is drawn alike for forged and authentic samples
  tamper(sample, host, shot, window, draw_donor, history, options.rounds, forging, options.paint);
  apply_saving(saving, size, sample.image, sample.mask, random);
  if (!any_marked(sample.mask)) sample.label = "real";
  return sample;
}

}  // namespace forgery::synthesis
