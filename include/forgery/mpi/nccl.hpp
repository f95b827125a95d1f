#pragma once

// Needs the target forgery::nccl.

#include <forgery/core/ranks.hpp>

namespace forgery {

/// The same ranks, which now add up a GPU's tensors through NCCL, on that GPU's stream and without waiting for it.
/// Each rank needs a GPU of its own. NCCL is loaded when the first such tensor comes.
std::shared_ptr<Ranks> with_nccl(std::shared_ptr<Ranks> ranks);

}  // namespace forgery
