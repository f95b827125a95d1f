#pragma once

namespace forgery {

/// The type of a network's activations. Sums are taken in float either way.
enum class Precision {
  automatic,  ///< bf16 where the processor has it natively, and otherwise f32.
  f32,
  bf16,
};

}  // namespace forgery
