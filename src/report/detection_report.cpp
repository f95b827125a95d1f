// Streams the table's rows to disk as they come, and keeps only the best few cards in memory until the end.

#include <array>
#include <cerrno>
#include <cstdint>
#include <forgery/report/detection_report.hpp>
#include <forgery/report/html.hpp>
#include <fstream>
#include <functional>
#include <map>
#include <system_error>

#include "report/detection_card.hpp"
#include "report/detection_page.hpp"

namespace forgery {

using detection_page::decimal;
using detection_page::verdict_badge;

struct DetectionReport::Page {
  std::filesystem::path path;
  std::filesystem::path partial;
  DetectionReportOptions options;
  std::ofstream out;
  std::multimap<float, std::string, std::greater<>> cards;  ///< By score.
  std::array<std::int64_t, 3> verdicts{};
  std::int64_t examined = 0;
  std::int64_t failures = 0;

  void check_written() const {
    if (!out) fail(ErrorCode::io, "cannot write ", path.string(), ": ", std::generic_category().message(errno));
  }

  void write_guide(const ModelIdentity& model) {
    out << "<section class=\"card\"><h2>How to read this</h2>\n<dl><dt>" << verdict_badge(Verdict::forged)
        << "</dt><dd>A score of " << decimal(model.forged_from, 3)
        << " or more. The model sees strong traces of tampering. It can be wrong.</dd>\n<dt>"
        << verdict_badge(Verdict::inconclusive) << "</dt><dd>From " << decimal(model.inconclusive_from, 3)
        << ". It sees some traces, of a kind that untouched photos can have too.</dd>\n<dt>"
        << verdict_badge(Verdict::no_evidence)
        << "</dt><dd>It sees little or nothing. <strong>This does not show that the photo is authentic.</strong></dd>\n"
        << "<dt>Heat map</dt><dd>0 " << detection_page::heat_scale()
        << " 1. Pixels at 0.5 or more, red to yellow, are marked as altered.</dd>\n<dt>Model</dt><dd>"
        << html::escape(model.name) << " (architecture " << html::escape(model.architecture) << "), SHA-256 <code>"
        << html::escape(model.sha256) << "</code></dd></dl>\n"
        << detection_page::limits << "</section>\n";
  }

  void write_summary() {
    out << "<p id=\"summary\">" << examined + failures << (examined + failures == 1 ? " file:" : " files:");
    for (const Verdict verdict : {Verdict::forged, Verdict::inconclusive, Verdict::no_evidence}) {
      out << " &nbsp; " << verdicts[static_cast<int>(verdict)] << "&nbsp;" << verdict_badge(verdict);
    }
    if (failures > 0) out << " &nbsp; " << failures << "&nbsp;" << failure_badge;
    if (std::ssize(cards) < examined) out << "<br>Only the " << cards.size() << " highest scores have pictures.";
    out << "</p>\n";
  }

  static constexpr std::string_view failure_badge = "<span class=\"verdict failed\">not examined</span>";
};

DetectionReport::DetectionReport(const std::filesystem::path& path, const ModelIdentity& model,
                                 const DetectionReportOptions& options)
    : page_(std::make_unique<Page>(Page{.path = path, .options = options})) {
  require(options.picture_side >= 2, "picture_side must be at least 2, not ", options.picture_side);
  std::error_code ignored;
  const auto existing = std::filesystem::status(path, ignored);
  if (exists(existing) && !is_regular_file(existing)) {
    fail(ErrorCode::io, "cannot write ", path.string(), ": not a regular file");
  }
  if (exists(existing)) page_->path = std::filesystem::canonical(path);  // write through a link, not over it
  page_->partial = page_->path.string() + ".partial";
  page_->out.imbue(std::locale::classic());
  page_->out.open(page_->partial, std::ios::binary);
  page_->check_written();
  page_->out << html::page_start("Photo tampering report", detection_page::style, detection_page::script);
  page_->write_guide(model);
  page_->out << detection_page::table_start;
}

DetectionReport::~DetectionReport() {
  std::error_code ignored;
  std::filesystem::remove(page_->partial, ignored);
}

void DetectionReport::add(std::string_view name, std::string_view sha256, const Image& photo, const Detection& found) {
  require(!photo.empty() && !found.map.empty(), "a report needs the photo and its map");
  Page& page = *page_;
  const std::string id = "file-" + std::to_string(page.examined + 1);
  const std::size_t room = page.options.illustrated_files;
  if (page.cards.size() < room || (room > 0 && found.score > page.cards.rbegin()->first)) {
    page.cards.emplace(found.score, detection_page::card(id, name, sha256, photo, found, page.options.picture_side));
    if (page.cards.size() > room) page.cards.erase(std::prev(page.cards.end()));
  }
  ++page.examined;
  ++page.verdicts[static_cast<int>(found.verdict)];
  page.out << "<tr data-card=\"" << id << "\" data-score=\"" << found.score << "\" data-area=\""
           << found.forged_fraction << "\"><td>" << html::escape(name) << "</td><td>" << verdict_badge(found.verdict)
           << "</td><td class=\"number\">" << decimal(found.score, 3) << "</td><td class=\"number\">"
           << detection_page::percent(found.forged_fraction) << "</td><td><code>" << html::escape(sha256)
           << "</code></td></tr>\n";
  page.check_written();
}

void DetectionReport::add_failure(std::string_view name, std::string_view cause) {
  ++page_->failures;
  page_->out << "<tr><td>" << html::escape(name) << "</td><td>" << Page::failure_badge << "</td><td colspan=\"3\">"
             << html::escape(cause) << "</td></tr>\n";
  page_->check_written();
}

void DetectionReport::finish() {
  Page& page = *page_;
  require(page.out.is_open(), "the report is already finished");
  page.out << detection_page::table_end;
  page.write_summary();
  page.out << "<div id=\"cards\">\n";
  for (const auto& [score, card] : page.cards) page.out << card;
  page.out << "</div>\n" << html::page_end;
  page.out.close();
  page.check_written();
  std::error_code problem;
  std::filesystem::rename(page.partial, page.path, problem);
  if (problem) fail(ErrorCode::io, "cannot write ", page.path.string(), ": ", problem.message());
}

}  // namespace forgery
