#include "detect_results.hpp"

#include <forgery/core/text.hpp>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace forgery::cli {
namespace {

/// Keys stay in the order given, and a float gets no more digits than it needs.
using ResultJson =
    nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, std::int64_t, std::uint64_t, float>;

ResultJson json_of(const Region& r) {
  return {{"x", r.x}, {"y", r.y}, {"width", r.width}, {"height", r.height}, {"score", r.score}};
}

/// Quoted, and with an apostrophe before anything that a spreadsheet would run as a formula.
std::string csv_text(std::string_view text) {
  if (text.empty()) return {};
  const std::string shown = visible_text(text);
  const std::size_t first = shown.find_first_not_of(' ');
  const bool formula = first != std::string::npos && first == shown.find_first_of("=+-@");
  std::ostringstream cell;
  cell << std::quoted(formula ? "'" + shown : shown, '"', '"');
  return cell.str();
}

}  // namespace

std::string as_text(const FileResult& result) {
  std::ostringstream line;
  line << visible_text(result.path) << ": ";
  if (!result.error.empty()) return line.str() + visible_text(result.error) + '\n';

  const Detection& found = result.found;
  std::string verdict(name_of(found.verdict));
  std::ranges::replace(verdict, '_', ' ');
  line << verdict << ", score " << std::fixed << std::setprecision(3) << found.score << std::setprecision(1);
  if (!found.regions.empty()) {
    const Region& largest = found.regions.front();
    line << "; " << 100 * found.forged_fraction << "% marked in " << found.regions.size()
         << (found.regions.size() == 1 ? " region, " : " regions, the largest ") << largest.width << 'x'
         << largest.height << " at (" << largest.x << ", " << largest.y << ')';
  }
  for (const auto& [from, to] : found.copies) {
    line << "\n  " << to.width << 'x' << to.height << " at (" << to.x << ", " << to.y << ") looks copied from ("
         << from.x << ", " << from.y << ')';
  }
  for (const Label& label : found.labels) {
    line << (&label == found.labels.data() ? "\n  labels: " : " > ") << visible_text(label.name) << ' '
         << 100 * label.probability << '%';
  }
  if (!result.pictures.overlay.empty()) line << "\n  overlay: " << visible_text(result.pictures.overlay);
  return line.str() + '\n';
}

std::string as_json(const FileResult& result) {
  ResultJson object = {{"path", result.path}};
  if (!result.error.empty()) {
    object["error"] = result.error;
  } else {
    object["width"] = result.width;
    object["height"] = result.height;
    object["score"] = result.found.score;
    object["verdict"] = name_of(result.found.verdict);
    object["forged_fraction"] = result.found.forged_fraction;
    ResultJson& regions = object["regions"] = ResultJson::array();
    for (const Region& region : result.found.regions) regions.push_back(json_of(region));
    for (const auto& [from, to] : result.found.copies) {
      object["copies"].push_back({{"from", json_of(from)}, {"to", json_of(to)}});
    }
    for (const auto& [name, probability] : result.found.labels) {
      object["labels"].push_back({{"name", name}, {"probability", probability}});
    }
    if (!result.pictures.map.empty()) {
      object["map"] = result.pictures.map;
      object["overlay"] = result.pictures.overlay;
    }
  }
  return object.dump(-1, ' ', true, ResultJson::error_handler_t::replace) + '\n';
}

std::string as_csv(const FileResult& result) {
  const Detection& found = result.found;
  std::ostringstream row;
  row << csv_text(result.path) << ',';
  if (result.error.empty()) {
    row << result.width << ',' << result.height << ',' << found.score << ',' << name_of(found.verdict) << ','
        << found.forged_fraction << ',' << found.regions.size() << ','
        << csv_text(found.labels.empty() ? "" : found.labels.back().name) << ',' << result.sha256 << ','
        << csv_text(result.pictures.map) << ',';
  } else {
    row << ",,,,,,,,," << csv_text(result.error);
  }
  return row.str() + "\r\n";
}

}  // namespace forgery::cli
