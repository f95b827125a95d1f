#pragma once

#include <forgery/report/evaluation_report.hpp>

// The JSON of `forgery eval`. Each function gives one line, and a figure that is undefined is null.

namespace forgery::cli {

std::string evaluation_json(const Evaluation& evaluation, const EvaluationSubject& subject,
                            const EvaluationOptions& options);

std::string image_result_json(const Example& example, const Detection& found, const ImageResult& result);

}  // namespace forgery::cli
