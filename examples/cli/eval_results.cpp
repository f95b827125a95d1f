#include "eval_results.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace forgery::cli {
namespace {

using EvalJson = nlohmann::ordered_json;

std::string json_line(const EvalJson& object) {
  return object.dump(-1, ' ', false, EvalJson::error_handler_t::replace) + '\n';
}

EvalJson with_figures(EvalJson object, const Figures& figures) {
  for (const FigureName& name : figure_names) object[std::string(name.key)] = figures.*name.member;
  return object;
}

EvalJson problems_json(const std::vector<Problem>& problems) {
  EvalJson list = EvalJson::array();
  for (const Problem& problem : problems) list.push_back({{"place", problem.place}, {"cause", problem.cause}});
  return list;
}

}  // namespace

std::string evaluation_json(const Evaluation& evaluation, const EvaluationSubject& subject,
                            const EvaluationOptions& options) {
  const ImageCounts& counts = evaluation.counts;
  EvalJson object = {{"dataset", subject.dataset}, {"layout", subject.layout}, {"model", subject.predictor}};
  if (!subject.sha256.empty()) object["model_sha256"] = subject.sha256;
  object["images"] = counts.forged + counts.authentic;
  object["forged_images"] = counts.forged;
  object["authentic_images"] = counts.authentic;
  object["forged_without_mask"] = counts.without_mask;
  object["forged_with_empty_mask"] = counts.empty_mask;
  object = with_figures(object, evaluation.figures);
  object["intervals"] = EvalJson::object();
  for (const FigureName& name : figure_names) {
    const double low = evaluation.intervals.low.*name.member;
    if (!std::isnan(low)) object["intervals"][std::string(name.key)] = {low, evaluation.intervals.high.*name.member};
  }
  for (const LevelFigures& level : evaluation.levels) {
    object["levels"].push_back({{"accuracy", level.accuracy},
                                {"f1", level.f1},
                                {"images", level.images},
                                {"unknown", level.unknown},
                                {"classes", level.classes},
                                {"class_f1", level.class_f1},
                                {"confusion", level.confusion}});
  }
  for (const Sweep& sweep : evaluation.sweeps) {
    for (const Sweep::Step& step : sweep.steps) {
      object["robustness"][sweep.name].push_back(with_figures({{"amount", step.amount}}, step.figures));
    }
  }
  object["protocol"] = {{"threshold", decision_threshold},
                        {"resave_jpeg", options.resave_jpeg > 0 ? EvalJson(options.resave_jpeg) : EvalJson()},
                        {"resize", options.resize > 0 ? EvalJson(options.resize) : EvalJson()},
                        {"bootstrap_resamples", options.bootstrap_resamples},
                        {"notes", evaluation.protocol}};
  object["skipped"] = problems_json(subject.skipped);
  object["failed"] = problems_json(evaluation.failed);
  return json_line(object);
}

std::string image_result_json(const Example& example, const Detection& found, const ImageResult& result) {
  EvalJson object = {{"path", example.image.string()},
                     {"label", example.label},
                     {"forged", result.forged},
                     {"score", result.score},
                     {"verdict", name_of(result.verdict)}};
  const Confusion& pixels = result.pixels;
  object["pixel_f1"] = result.has_pixel_figures() ? pixels.f1() : undefined;
  object["pixel_iou"] = result.has_pixel_figures() ? pixels.iou() : undefined;
  object["pixel_auc"] = result.pixel_auc;
  if (pixels.total() > 0) {
    object["pixels"] = {{"true_positives", pixels.true_positives},
                        {"false_positives", pixels.false_positives},
                        {"false_negatives", pixels.false_negatives},
                        {"true_negatives", pixels.true_negatives}};
  }
  for (const Label& label : found.labels) {
    object["labels"].push_back({{"name", label.name}, {"probability", label.probability}});
  }
  return json_line(object);
}

}  // namespace forgery::cli
