#pragma once

// Declared apart from the op table, which takes long to compile.

#include <string>
#include <vector>

#include "support/tensors.hpp"

namespace forgery::test {

/// The op table's rows with an output or gradient that differs from the reference back end's.
template <class T>
std::vector<std::string> failing_rows(const Device& device, const Shape& shape);

}  // namespace forgery::test
