#pragma once

#include <memory>

#include "product.hpp"

namespace forgery::cuda {

class Gpu;

/// Convolutions larger than 1x1. A weight gradient overwrites the weights.
class Cudnn {
public:
  Cudnn();
  ~Cudnn();

  /// Whether the library has an exact and deterministic engine for it. run() throws otherwise.
  bool supports(const Product& product);
  void run(Gpu& gpu, const Product& product, const Operands& operands);

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace forgery::cuda
