#include "train/run_log.hpp"

#include <nlohmann/json.hpp>

namespace forgery {

std::string log_line(const TrainProgress& progress, double seconds) {
  nlohmann::ordered_json line{{"epoch", progress.epoch}, {"step", progress.step},
                              {"loss", progress.loss},   {"rate", progress.rate},
                              {"seconds", seconds},      {"waiting_share", progress.waiting_share}};
  if (const auto& result = progress.validation) {
    line["validation_loss"] = result->loss;
    line["validation_pixel_f1"] = result->pixel_f1;
    line["validation_accuracy"] = result->accuracy;
  }
  return line.dump() + '\n';
}

std::vector<TrainProgress> logged_epochs(const std::string& log) try {
  std::vector<TrainProgress> epochs;
  std::istringstream lines(log);
  for (std::string text; std::getline(lines, text);) {
    const auto line = nlohmann::ordered_json::parse(text);
    epochs.push_back(
        {.step = line.at("step"), .epoch = line.at("epoch"), .loss = line.at("loss"), .rate = line.at("rate")});
    if (!line.contains("validation_loss")) continue;
    epochs.back().validation = {line.at("validation_loss"), line.at("validation_pixel_f1"),
                                line.at("validation_accuracy")};
  }
  return epochs;
} catch (const nlohmann::json::exception& problem) {
  fail(ErrorCode::bad_model, "the checkpoint's log is damaged: ", problem.what());
}

}  // namespace forgery
