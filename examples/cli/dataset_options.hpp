#pragma once

#include <forgery/core/text.hpp>
#include <forgery/data/dataset.hpp>
#include <iostream>

#include "command.hpp"

namespace forgery::cli {

/// The flags of every command that reads labelled datasets.
struct DatasetFlags {
  std::string root;
  std::vector<std::string> labels;
  std::string mask_style;
  bool skip_bad = false;

  void add_to(std::vector<Option>& options) {
    options.push_back({"--skip-bad", &skip_bad, "Leave out the entries that have a problem, instead of stopping"});
    options.push_back(
        {"--label", &labels, "Label a folder or a word, as in nature=real or ai=forged/full; repeatable"});
    options.push_back({"--root", &root, "Where a manifest's paths start, if not beside it"});
    options.push_back({"--mask-style",
                       &mask_style,
                       "Which pixels of a mask are forged, if not as the layout has it",
                       false,
                       0,
                       {"bright", "dark", "green"}});
  }

  /// Opens a dataset without judging its problems; accept() does that.
  Dataset open(const std::string& path) const {
    DatasetOptions options{.root = root, .skip_bad = true};
    for (const std::string& pair : labels) {
      const std::size_t equals = pair.rfind('=');
      require(equals != std::string::npos && equals > 0, "--label takes NAME=LABEL, not ", pair);
      options.labels[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
    if (mask_style == "bright") options.mask_style = MaskStyle::bright_is_forged;
    if (mask_style == "dark") options.mask_style = MaskStyle::dark_is_forged;
    if (mask_style == "green") options.mask_style = MaskStyle::green_is_forged;
    return open_dataset(path, options);
  }

  /// Lists every problem, and throws unless the user chose to skip them and something is left.
  void accept(const Dataset& dataset) const {
    if (dataset.skipped.empty()) return;
    print_problems(dataset.skipped);
    const std::string share = std::to_string(dataset.skipped.size()) + " of " +
                              std::to_string(dataset.skipped.size() + dataset.examples.size()) + " entries";
    if (dataset.examples.empty()) {
      const bool relative = !dataset.manifest.empty() && root.empty();
      fail(ErrorCode::bad_dataset, "no entry can be used", relative ? "; do the paths need a --root?" : "");
    }
    if (!skip_bad) fail(ErrorCode::bad_dataset, share, " cannot be used; fix them, or add --skip-bad to go on without");
    std::cerr << "Skipping " << share << ".\n";
  }

  /// The examples of several datasets, after the problems of them all have been accepted.
  std::vector<Example> examples_of(const std::vector<std::string>& paths) const {
    Dataset all;
    for (const std::string& path : paths) {
      Dataset one = open(path);
      std::move(one.examples.begin(), one.examples.end(), std::back_inserter(all.examples));
      std::move(one.skipped.begin(), one.skipped.end(), std::back_inserter(all.skipped));
    }
    accept(all);
    return std::move(all.examples);
  }

  static void print_problems(const std::vector<Problem>& problems) {
    for (const Problem& problem : problems) std::cerr << visible_text(problem.place + ": " + problem.cause) << '\n';
  }
};

}  // namespace forgery::cli
