#pragma once

#include <forgery/eval/evaluate.hpp>

namespace forgery {

/// What was scored, and on what.
struct EvaluationSubject {
  std::string dataset;
  std::string layout;
  std::string predictor;         ///< A model's name, or a folder of maps.
  std::string sha256;            ///< Of the model, if there is one.
  std::vector<Problem> skipped;  ///< Entries left out before the work began.
};

/// The figures and their protocol, for a terminal.
std::string evaluation_text(const Evaluation& evaluation, const EvaluationSubject& subject);

/// The same with curves, confusion matrices and the t-SNE plot, as one self-contained HTML page.
std::string evaluation_html(const Evaluation& evaluation, const EvaluationSubject& subject);

}  // namespace forgery
