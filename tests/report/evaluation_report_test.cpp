#include <forgery/report/chart.hpp>
#include <forgery/report/evaluation_report.hpp>

#include "support/small_dataset.hpp"

using namespace forgery;

TEST_CASE("a chart puts points where its axes say, and leaves gaps for missing ones") {
  const std::string chart = chart_html({.series = {{"", {{0, 0}, {5, 1}, {6, undefined}, {10, 0.5}}}}});
  CHECK(test::holds(chart, "d='M58 256L221 10M384 133'"));
  CHECK(test::holds(chart, "x='384' y='273'>10<"));
  CHECK(test::holds(chart, "y='14'>1<"));
  for (const std::vector<PlotPoint>& points : {std::vector<PlotPoint>{}, {{0, 0}}, {{-3, 7}, {-3, 7}}}) {
    CHECK(!test::holds(chart_html({.series = {{"", points}}}), "nan"));
  }
}

TEST_CASE("names stay text in an evaluation's page and on the terminal") {
  const std::string name = "<img src=x>\x1b[2J";
  const Evaluation evaluation{.figures = {.pixel_f1 = 0.25},
                              .levels = level_figures({{{"forged/" + name, "real"}, 2}}),
                              .embedding = {{name, {{0, 0}, {1, 1}}}},
                              .failed = {{name, name}}};
  const EvaluationSubject subject{name, name, name, name, {{name, name}}};
  const std::string page = evaluation_html(evaluation, subject);
  CHECK(!test::holds(page, "<img"));
  CHECK(test::holds(page, "forged/&lt;img src=x&gt;"));
  CHECK(test::holds(page, "<td>F1</td><td class='number'>0.250</td>"));
  CHECK(!test::holds(page + evaluation_text(evaluation, subject), "\x1b"));
}
