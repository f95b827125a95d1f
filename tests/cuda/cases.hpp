#pragma once

// Declared apart from the op table, which takes long to compile.

#include <string>
#include <vector>

#include "support/tensors.hpp"

namespace forgery::test {

/// The op table's rows with an output or gradient that differs from the reference back end's.
template <class T>
std::vector<std::string> failing_rows(const Device& device, const Shape& shape);

/// Whether a recorded chain of small maps, in which threads read each other's values, equals the launched one.
bool replays_small_maps(const Device& gpu);

}  // namespace forgery::test
