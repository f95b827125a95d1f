#pragma once

// `forgery eval` on several ranks. They take turns at predicting, and the first scores every prediction in order.

#include <forgery/core/ranks.hpp>
#include <forgery/eval/evaluate.hpp>

#include "rank_message.hpp"

namespace forgery::cli {

/// One prediction, or why there is none.
struct RankAnswer {
  std::string image;
  std::string error;
  ErrorCode code{};
  Detection found;

  RankMessage through(RankMessage message) { return std::move(message.carry(image, error, code, found)); }
};

/// On a rank after the first: goes through its share of the examples as the first does through all.
inline void predict_for_first(Ranks& ranks, const std::vector<Example>& examples, const Predictor& predict,
                              EvaluationOptions options) {
  std::vector<Example> own;
  for (std::size_t i = ranks.rank(); i < examples.size(); i += ranks.size()) own.push_back(examples[i]);
  const auto predict_and_send = [&](const Image& image, const Example& example) {
    RankAnswer answer{example.image.string()};
    try {
      answer.found = predict(image, example);
    } catch (const Error& error) {
      answer.error = error.what();
      answer.code = error.code();
    }
    ranks.send_to_first(answer.through({}).bytes());
    if (!answer.error.empty()) throw Error(answer.code, answer.error);
    return std::move(answer.found);
  };
  options.bootstrap_resamples = options.embedded_images = 0;
  if (!own.empty()) evaluate(own, predict_and_send, options);
}

/// On the first rank: `predict` for its own share of `examples`, and the others' answers for the rest.
inline Predictor with_other_ranks(Ranks& ranks, const std::vector<Example>& examples, const Predictor& predict) {
  return [&ranks, &examples, predict](const Image& image, const Example& example) {
    const auto owner = static_cast<int>((&example - examples.data()) % ranks.size());
    if (owner == 0) return predict(image, example);
    RankAnswer answer;
    answer.through(RankMessage(ranks.receive_from(owner)));
    require(answer.image == example.image.string(), "rank ", owner, " sees other files than the first, such as ",
            answer.image);
    if (!answer.error.empty()) throw Error(answer.code, answer.error);
    return std::move(answer.found);
  };
}

}  // namespace forgery::cli
