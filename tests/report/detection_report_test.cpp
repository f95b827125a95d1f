#include <forgery/core/files.hpp>
#include <forgery/report/detection_report.hpp>
#include <forgery/report/html.hpp>

#include "support/checks.hpp"
#include "support/process.hpp"

using namespace forgery;

namespace {

const std::string hostile_markup =
    R"("'><img src=x onerror="document.title='run'"><script>document.title='run'</script>)";

Detection detection_scoring(float score) {
  Detection found{.score = score, .verdict = score > 0.5F ? Verdict::forged : Verdict::no_evidence};
  found.map = ProbabilityMap(64, 48, score);
  found.edges = ProbabilityMap(16, 12, score);
  found.regions = find_regions(found.map);
  found.labels = {{"forged", score}, {hostile_markup, score}};
  return found;
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("text stays text in HTML") {
  CHECK(html::escape("<a b=\"c\" d='e'>&é\xff\n") == R"(&lt;a b=&quot;c&quot; d=&#39;e&#39;&gt;&amp;é\xff\x0a)");
  CHECK(html::data_uri("text/plain", "fooba") == "data:text/plain;base64,Zm9vYmE=");
  CHECK(occurrences(html::page_start(hostile_markup), "<script") == 0);
}

TEST_CASE("a report lists every file, and has pictures of the highest scores") {
  const test::TemporaryFolder folder;
  DetectionReport report(folder / "report.html", {hostile_markup, "edge", "model-digest", 0.4F, 0.5F},
                         {.illustrated_files = 2, .picture_side = 32});
  for (const float score : {0.25F, 0.75F, 0.125F, 0.875F}) {
    report.add(std::to_string(score) + hostile_markup, "file-digest", Image(64, 48), detection_scoring(score));
  }
  report.add_failure(hostile_markup, "truncated" + hostile_markup);
  report.finish();

  const std::string page = read_file(folder / "report.html");
  CHECK(occurrences(page, "<tr data-card") == 4);
  CHECK(occurrences(page, "<article") == 2);
  for (const char* part : {"<h2>0.875", "<h2>0.75", "model-digest", "5 files", ">truncated", "forged (87.5%)",
                           "Only the 2 highest", "does not show that the photo is authentic", "<script"}) {
    CAPTURE(std::string(part));
    CHECK(occurrences(page, part) == 1);
  }
  CHECK(occurrences(page, "file-digest") == 4 + 2);
  CHECK(occurrences(page, "<rect x=\"0\" y=\"0\" width=\"64\" height=\"48\"") == 2);
  CHECK(occurrences(page, "<img") == occurrences(page, "src=\"data:image/jpeg"));
}

TEST_CASE("an unfinished report leaves the old one in place") {
  const test::TemporaryFolder folder;
  write_file(folder / "report.html", "old");
  DetectionReport(folder / "report.html", {}).add_failure("a", "b");
  CHECK(read_file(folder / "report.html") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  test::check_error(ErrorCode::io, "absent/a.html: No such", [&] { DetectionReport(folder / "absent/a.html", {}); });
  test::check_error(ErrorCode::io, "not a regular file", [&] { DetectionReport(folder.path(), {}); });
}

TEST_CASE("a report is written through a symbolic link") {
  const test::TemporaryFolder folder;
  write_file(folder / "report.html", "old");
  create_symlink(folder / "report.html", folder / "link");
  DetectionReport(folder / "link", {}).finish();
  CHECK(is_symlink(folder / "link"));
  CHECK(read_file(folder / "report.html").ends_with(html::page_end));
}

TEST_CASE("in a browser the report sorts and slides, and runs no injected markup") {
  if (!std::filesystem::exists(FORGERY_CHROMIUM)) {
    MESSAGE("skipped: Chromium is not installed");
    return;
  }
  const test::TemporaryFolder folder;
  DetectionReport report(folder / "report.html", {hostile_markup, hostile_markup});
  report.add("a" + hostile_markup, "", Image(64, 48), detection_scoring(0.25F));
  report.add_failure("b" + hostile_markup, hostile_markup);
  report.add("c" + hostile_markup, "", Image(64, 48), detection_scoring(0.75F));
  report.add("d" + hostile_markup, "", Image(64, 48), detection_scoring(1e-7F));
  report.finish();
  copy_file(test::source_path("tests/report/use_report.html"), folder / "use_report.html");

  // Its sandbox cannot start in most containers. It gets these two files and no network.
  const test::Finished browser = test::run_program(
      {FORGERY_CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server",
       "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
       "--user-data-dir=" + (folder / "profile").string(), "--dump-dom", folder / "use_report.html"});
  CAPTURE(browser.output);
  REQUIRE_MESSAGE(browser.status == 0, browser.errors);
  CHECK(occurrences(browser.output, R"(at first: cadb cad
by score: dacb dac
by name: abcd acd
by name: dcba dca
heat starts at: 20% 50% 50%
pictures shown: 9
links that lead to their card: 3
names kept as text: 4
injected elements: 0
title: Photo tampering report
)") == 1);
}
