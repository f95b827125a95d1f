#pragma once

#include <cstdlib>
#include <forgery/core/ranks.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/mpi/nccl.hpp>
#include <forgery/mpi/world.hpp>

namespace forgery::cli {

/// The processes that mpirun started, or else this one alone, without touching MPI. The device "cuda" becomes the GPU
/// with this rank's number on its machine.
inline std::shared_ptr<Ranks> join_job([[maybe_unused]] std::string& device) {
  const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (size == nullptr || std::string_view(size) == "1") return std::make_shared<SingleRank>();
#ifndef FORGERY_HAS_MPI
  fail(ErrorCode::invalid_argument, "this forgery was built without MPI, so its ranks would all do the same work");
#else
  const char* local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  if (device == "cuda" && local_rank != nullptr) device += std::string(":") + local_rank;
#ifdef FORGERY_HAS_NCCL
  return with_nccl(mpi_world());
#else
  return mpi_world();
#endif
#endif
}

/// Ranks that were given different files would wait for each other for ever.
template <class Items, class PathOf>
void require_same_files(Ranks& ranks, const Items& items, const PathOf& path_of) {
  if (ranks.size() == 1) return;
  std::string digest;
  for (const auto& item : items) digest = sha256_hex(digest.append(item.*path_of));
  require(ranks.broadcast(digest) == digest, "rank ", ranks.rank(), " sees other files than the first");
}

}  // namespace forgery::cli
