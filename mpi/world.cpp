#include <mpi.h>

#include <algorithm>
#include <array>
#include <exception>
#include <forgery/mpi/world.hpp>

namespace forgery {
namespace {

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(status, cause.data(), &length);
  fail(ErrorCode::device_unavailable, "cannot reach the other ranks: ", cause.data());
}

/// MPI counts in int, and a large network's checkpoint has more bytes than that.
template <class Value, class Transfer>
void in_chunks(Value* values, std::size_t count, const Transfer& transfer) {
  constexpr std::size_t chunk = 1U << 28;
  for (std::size_t first = 0; first < count; first += chunk) {
    check_mpi(transfer(values + first, static_cast<int>(std::min(chunk, count - first))));
  }
}

/// Moves a string's length and then its bytes, in either direction.
template <class Transfer>
std::string transferred(std::string bytes, const Transfer& transfer) {
  std::uint64_t length = bytes.size();
  check_mpi(transfer(&length, sizeof length));
  bytes.resize(length);
  in_chunks(bytes.data(), length, transfer);
  return bytes;
}

class MpiRanks final : public Ranks {
public:
  MpiRanks() {
    int ended = 0, provided = 0;
    MPI_Finalized(&ended);
    require(ended == 0, "MPI has ended, and cannot start twice in one process");
    MPI_Initialized(&started_by_others_);
    if (started_by_others_ == 0) check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
    check_mpi(MPI_Comm_dup(MPI_COMM_WORLD, &group_));
    check_mpi(MPI_Comm_set_errhandler(group_, MPI_ERRORS_RETURN));
    check_mpi(MPI_Comm_rank(group_, &rank_));
    check_mpi(MPI_Comm_size(group_, &size_));
  }

  ~MpiRanks() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended != 0 || std::uncaught_exceptions() > 0) return;
    MPI_Barrier(group_);  // a rank that exits with a status must not cut the first one's writing short
    MPI_Comm_free(&group_);
    if (started_by_others_ == 0) MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void add_up(const Tensor<float>& values) override {
    const auto add = [&](float* first, int count) {
      return MPI_Allreduce(MPI_IN_PLACE, first, count, MPI_FLOAT, MPI_SUM, group_);
    };
    if (values.device()->shares_host_memory()) {
      values.device()->synchronize();
      in_chunks(values.data(), values.size(), add);
      return;
    }
    std::vector<float> copy = values.download();
    in_chunks(copy.data(), copy.size(), add);
    values.upload(copy);
  }

  std::string broadcast(std::string bytes) override {
    return transferred(std::move(bytes),
                       [&](void* data, int count) { return MPI_Bcast(data, count, MPI_BYTE, 0, group_); });
  }

  void send_to_first(const std::string& bytes) override {
    transferred(bytes, [&](void* data, int count) { return MPI_Send(data, count, MPI_BYTE, 0, 0, group_); });
  }

  std::string receive_from(int rank) override {
    return transferred(
        {}, [&](void* data, int count) { return MPI_Recv(data, count, MPI_BYTE, rank, 0, group_, MPI_STATUS_IGNORE); });
  }

private:
  MPI_Comm group_ = MPI_COMM_NULL;
  int started_by_others_ = 0;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

std::shared_ptr<Ranks> mpi_world() { return std::make_shared<MpiRanks>(); }

}  // namespace forgery
