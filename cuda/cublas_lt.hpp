#pragma once

#include <memory>

#include "product.hpp"

namespace forgery::cuda {

class Gpu;

/// Convolutions of size 1, as matrix products. A weight gradient is added to [inputs, outputs] floats.
class CublasLt {
public:
  CublasLt();
  ~CublasLt();

  /// Whether the library has an algorithm for it. run() throws otherwise.
  bool supports(const Product& product);
  void run(Gpu& gpu, const Product& product, const Operands& operands);

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace forgery::cuda
