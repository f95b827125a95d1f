// forgery synth: writes synthesized forgeries as a dataset.

#include <forgery/core/files.hpp>
#include <forgery/data/loader.hpp>
#include <forgery/data/sampler.hpp>
#include <iomanip>
#include <iostream>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "command.hpp"
#include "terminal.hpp"

namespace forgery::cli {
namespace {

namespace fs = std::filesystem;

struct SynthSettings {
  std::vector<std::string> sources;
  std::vector<std::string> generated;
  std::string out;
  int count = 0;
  int rounds = 3;
  std::int64_t seed = 0;
  int size = 0;
  int threads = 0;
  double authentic_share = 0;
  double generated_share = SamplerOptions().generated_share;
  bool plain = false;
  bool overwrite = false;
};

std::string sample_file(const std::string& folder, std::uint64_t index) {
  const std::string number = std::to_string(index);
  return folder + '/' + std::string(number.size() < 6 ? 6 - number.size() : 0, '0') + number + ".png";
}

/// A forged dataset's own labels may hold any character.
std::string csv_cell(const std::string& text) {
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::ostringstream cell;
  cell << std::quoted(text, '"', '"');
  return cell.str();
}

bool holds(const fs::path& folder, const fs::path& path) {
  return !(fs::relative(path, folder).string() + '/').starts_with("../");
}

void check_output_folder(const SynthSettings& settings) {
  const fs::path out = settings.out;
  require(!out.empty(), "--out needs the name of a folder");
  if (!fs::exists(out)) return;
  require(fs::is_directory(out), settings.out, ": is not a folder");
  if (fs::is_empty(out)) return;
  require(settings.overwrite, settings.out, ": is not empty; choose another folder, or add --overwrite");
  std::vector<std::string> sources = settings.sources;
  for (const GeneratedSource& source : parse_generated_sources(settings.generated)) sources.push_back(source.folder);
  for (const std::string& source : sources) {
    require(!holds(out, source) && !holds(source, out), settings.out, ": overlaps the source ", source,
            "; choose another folder");
  }
}

int synth(const SynthSettings& settings) {
  check_output_folder(settings);
  const Sampler sampler({.photos = {settings.sources.begin(), settings.sources.end()},
                         .crop = settings.size,
                         .rounds = settings.rounds,
                         .authentic_share = settings.authentic_share,
                         .seed = static_cast<std::uint64_t>(settings.seed),
                         .processing = !settings.plain,
                         .generated = parse_generated_sources(settings.generated),
                         .generated_share = settings.generated_share});
  const fs::path out = settings.out;
  fs::create_directories(out / "images");
  fs::create_directories(out / "masks");
  fs::remove(out / "manifest.csv");  // an interrupted run must not leave old labels on new images

  // PNG keeps the pixels exactly, JPEG traces included, and gives every class the same kind of file.
  const auto draw_and_write = [&](std::uint64_t index) -> Sample {
    if (std::cmp_greater_equal(index, settings.count)) return {};
    const Sample sample = sampler.draw(index);
    write_file(out / sample_file("images", index), encode_png(sample.image));
    write_file(out / sample_file("masks", index), encode_png(sample.mask));
    return {.label = sample.label};
  };
  const int wanted = settings.threads > 0 ? settings.threads : static_cast<int>(std::thread::hardware_concurrency());
  const int threads = std::clamp(wanted, 1, settings.count);
  Loader loader(draw_and_write, 0, threads, 4 * threads);

  ProgressBar progress("images", settings.count);
  std::string manifest = "image,mask,label\n";
  std::set<std::string> problems;
  int written = 0;
  for (int index = 0; index < settings.count; ++index) {
    try {
      const std::string label = loader.next().label;
      manifest += sample_file("images", index) + ',' + sample_file("masks", index) + ',' + csv_cell(label) + '\n';
      ++written;
    } catch (const Error& error) {
      progress.clear();
      if (problems.insert(error.what()).second) std::cerr << "forgery: " << printable(error.what()) << '\n';
    }
    progress.update(index + 1);
  }
  progress.clear();
  if (written > 0) write_file(out / "manifest.csv", manifest);
  std::cout << "Wrote " << written << " of " << settings.count << " images to " << printable(settings.out) << '\n';
  return written == settings.count ? exit_done : exit_input_failed;
}

}  // namespace

Command synth_command() {
  const auto settings = std::make_shared<SynthSettings>();
  return {
      "synth",
      "Synthesize forgeries with their masks",
      {{"SOURCE", &settings->sources, "A folder of photos, with or without object masks, or a forged dataset", true},
       {"--out", &settings->out, "The folder for images/, masks/ and manifest.csv", true},
       {"--count", &settings->count, "How many images to write", true, 1},
       {"--rounds", &settings->rounds, "The most rounds of forging in one image", false, 1},
       {"--seed", &settings->seed, "The same seed gives the same files"},
       {"--size", &settings->size, "The side of square crops; 0 keeps the photos whole"},
       {"--authentic-share", &settings->authentic_share, "The share of images left unforged, from 0 to 1"},
       {"--generated", &settings->generated, "LABEL=DIR: generated images to show whole and to paste; may be repeated"},
       {"--generated-share", &settings->generated_share, "The share of the forgeries that use them, from 0 to 1"},
       {"--plain", &settings->plain, "Simulate no camera and no saving: change only the forged regions"},
       {"--overwrite", &settings->overwrite, "Replace the files of an earlier run"},
       {"--threads", &settings->threads, "0 takes one per core"}},
      [settings] { return synth(*settings); }};
}

}  // namespace forgery::cli
