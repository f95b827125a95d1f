#pragma once

#include <string_view>

namespace forgery {

/// The type of a network's activations. Sums are taken in float either way.
enum class Precision {
  automatic,  ///< bf16 where the processor has it natively, and otherwise f32.
  f32,
  bf16,
};

constexpr std::string_view name_of(Precision precision) {
  return precision == Precision::f32 ? "f32" : precision == Precision::bf16 ? "bf16" : "automatic";
}

}  // namespace forgery
