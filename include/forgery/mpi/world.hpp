#pragma once

// Needs the target forgery::mpi.

#include <forgery/core/ranks.hpp>

namespace forgery {

/// The processes of MPI_COMM_WORLD, on a communicator of their own. It starts MPI unless the application has, and
/// then ends it too: but not while an exception unwinds, so that mpirun stops the ranks that wait for this one.
/// A GPU's tensors are added up through the host's memory; with_nccl() avoids that.
std::shared_ptr<Ranks> mpi_world();

}  // namespace forgery
