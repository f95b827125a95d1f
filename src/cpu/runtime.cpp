#include "cpu/runtime.hpp"

#include <array>
#include <forgery/backend/devices.hpp>
#include <numeric>

#include "backend/host_backend.hpp"
#include "core/thread_pool.hpp"

namespace forgery {
namespace {

constexpr int max_threads = 1024;

struct InstructionSet {
  std::string name;
  cpu::Installer* install;
};

std::vector<InstructionSet> supported_instruction_sets() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  __builtin_cpu_init();  // a Detector may be a global of the application
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (avx512 && __builtin_cpu_supports("avx512bf16")) sets.push_back({"avx512_bf16", cpu::install_avx512_bf16});
  if (avx512) sets.push_back({"avx512", cpu::install_avx512});
  if (avx2) sets.push_back({"avx2", cpu::install_avx2});
#endif
  sets.push_back({"baseline", cpu::install_baseline});
  return sets;
}

class CpuBackend final : public HostBackend {
public:
  CpuBackend(const InstructionSet& set, int threads) : pool(threads), instruction_set_(set.name) {
    set.install(kernels<float>(), kernels<bf16>());
  }

  std::string name() const override { return "cpu/" + instruction_set_; }
  bool has_native_bf16() const override { return instruction_set_.ends_with("bf16"); }
  int threads() const override { return pool.threads(); }

  ThreadPool pool;

private:
  std::string instruction_set_;
};

}  // namespace

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const InstructionSet& set : supported_instruction_sets()) names.push_back(set.name);
  return names;
}

Device cpu_device(const CpuOptions& options) {
  require(options.threads >= 0 && options.threads <= max_threads, "threads must be from 0 to ", max_threads);
  const char* from_environment = std::getenv("FORGERY_INSTRUCTION_SET");
  const std::string wanted =
      options.instruction_set.empty() && from_environment ? from_environment : options.instruction_set;
  for (const InstructionSet& set : supported_instruction_sets()) {
    if (wanted.empty() || wanted == set.name) {
      return std::make_shared<CpuBackend>(set, options.threads > 0 ? options.threads : available_cores());
    }
  }
  fail(ErrorCode::device_unavailable, "this processor has no instruction set '", wanted, "'");
}

namespace cpu {

int thread_count(Backend& backend) { return backend.threads(); }

void run_tasks(Backend& backend, int count, void (*task)(const void*, int), const void* context) {
  static_cast<CpuBackend&>(backend).pool.run(count, task, context);
}

void* scratch_bytes(Scratch use, std::size_t bytes) {
  struct Buffer {
    std::unique_ptr<void, void (*)(void*)> memory{nullptr, std::free};
    std::size_t bytes = 0;
  };
  thread_local std::array<Buffer, static_cast<int>(Scratch::sums) + 1> buffers;
  Buffer& buffer = buffers[static_cast<int>(use)];
#ifdef __SANITIZE_ADDRESS__  // a roomy buffer would hide overruns
  buffer.bytes = 0;
#endif
  if (buffer.bytes < bytes) {
    buffer.memory.reset(HostMemory::take(bytes));
    buffer.bytes = buffer.memory ? bytes : 0;
    if (!buffer.memory) fail(ErrorCode::out_of_memory, "out of memory for ", bytes, " bytes of scratch space");
    std::memset(buffer.memory.get(), 0, bytes);  // kernels may read, and then discard, values past those they wrote
  }
  return buffer.memory.get();
}

AxisTerms resampling_terms(int axis, Resampling mode, int from, int to, int spread, bool transposed) {
  thread_local std::array<std::vector<int>, 2> all_starts;
  thread_local std::array<std::vector<Term>, 2> all_terms;
  std::vector<int>& starts = all_starts[axis];
  std::vector<Term>& terms = all_terms[axis];
  const auto for_each_term = [&](auto&& visit) {
    for (int resized = 0; resized < to; ++resized) {
      const Footprint<float> reads = footprint<float>(mode, resized, from, to);
      for (int tap = 0; tap < spread; ++tap) {
        const int output = resized - tap + spread / 2;
        for (int i = 0; output >= 0 && output < to && i < reads.count; ++i) {
          const float weight = i == 0 ? reads.first_weight : reads.other_weight;
          transposed ? visit((reads.first + i) * spread + tap, Term{output, 0, weight})
                     : visit(output, Term{reads.first + i, tap, weight});
        }
      }
    }
  };
  // A counting sort by output, which leaves each start one place further on, where it belongs.
  starts.assign((transposed ? from * spread : to) + 2, 0);
  for_each_term([&](int output, const Term&) { ++starts[output + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  terms.resize(starts.back());
  for_each_term([&](int output, const Term& term) { terms[starts[output + 1]++] = term; });
  return {starts.data(), terms.data()};
}

}  // namespace cpu
}  // namespace forgery
