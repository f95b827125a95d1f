#include <dlfcn.h>
#include <nccl.h>

#include <cstring>
#include <exception>
#include <forgery/cuda/device.hpp>
#include <forgery/mpi/nccl.hpp>

namespace forgery {
namespace {

/// NCCL takes over 200 MB, so a program that never adds up on a GPU neither loads it nor needs it.
void* nccl_function(const char* name) {
  void* library = dlopen("libnccl.so.2", RTLD_LAZY);
  if (library == nullptr) library = dlopen(FORGERY_NCCL_FILE, RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function != nullptr) return function;
  fail(ErrorCode::device_unavailable, "ranks on GPUs need NCCL: ", dlerror(), "; add its folder to LD_LIBRARY_PATH");
}

#define FORGERY_NCCL(name) reinterpret_cast<decltype(&(name))>(nccl_function(#name))

/// One GPU's membership of the job.
class Communicator {
public:
  Communicator(Ranks& ranks, Device gpu) : gpu_(std::move(gpu)) {
    ncclUniqueId id{};
    if (ranks.is_first()) check(FORGERY_NCCL(ncclGetUniqueId)(&id));
    std::memcpy(id.internal, ranks.broadcast({id.internal, sizeof id.internal}).data(), sizeof id.internal);
    gpu_->synchronize();  // which also makes it the thread's current GPU, the one that NCCL takes
    check(FORGERY_NCCL(ncclCommInitRank)(&handle_, ranks.size(), id, ranks.rank()));
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  /// Destroying waits for the queued sums, which never end if a rank has failed.
  ~Communicator() { (std::uncaught_exceptions() > 0 ? abort_ : destroy_)(handle_); }

  void add_up(const Tensor<float>& values) {
    require(values.device() == gpu_, "a rank adds up the tensors of only one GPU");
    check(all_reduce_(values.data(), values.data(), values.size(), ncclFloat, ncclSum, handle_, cuda_stream(gpu_)));
  }

private:
  static void check(ncclResult_t status) {
    if (status != ncclSuccess) fail(ErrorCode::device_unavailable, "NCCL: ", FORGERY_NCCL(ncclGetErrorString)(status));
  }

  Device gpu_;
  decltype(&ncclAllReduce) all_reduce_ = FORGERY_NCCL(ncclAllReduce);
  decltype(&ncclCommAbort) abort_ = FORGERY_NCCL(ncclCommAbort);
  decltype(&ncclCommDestroy) destroy_ = FORGERY_NCCL(ncclCommDestroy);
  ncclComm_t handle_ = nullptr;
};

class NcclRanks final : public Ranks {
public:
  explicit NcclRanks(std::shared_ptr<Ranks> hosts) : hosts_(std::move(hosts)) {}

  int rank() const override { return hosts_->rank(); }
  int size() const override { return hosts_->size(); }
  std::string broadcast(std::string bytes) override { return hosts_->broadcast(std::move(bytes)); }
  void send_to_first(const std::string& bytes) override { hosts_->send_to_first(bytes); }
  std::string receive_from(int rank) override { return hosts_->receive_from(rank); }

  void add_up(const Tensor<float>& values) override {
    if (values.device()->shares_host_memory()) return hosts_->add_up(values);
    if (!gpus_) gpus_.emplace(*hosts_, values.device());
    gpus_->add_up(values);
  }

private:
  std::shared_ptr<Ranks> hosts_;
  std::optional<Communicator> gpus_;
};

}  // namespace

std::shared_ptr<Ranks> with_nccl(std::shared_ptr<Ranks> ranks) { return std::make_shared<NcclRanks>(std::move(ranks)); }

}  // namespace forgery
