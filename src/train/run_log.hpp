#pragma once

#include <forgery/train/trainer.hpp>

namespace forgery {

/// The line of metrics.jsonl for an epoch that has ended, `seconds` into the run.
std::string log_line(const TrainProgress& progress, double seconds);

/// The epochs that those lines record.
std::vector<TrainProgress> logged_epochs(const std::string& log);

}  // namespace forgery
