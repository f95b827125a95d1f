#include <forgery/backend/caching_allocator.hpp>
#include <forgery/backend/devices.hpp>
#include <forgery/backend/profile.hpp>
#include <forgery/core/eigen.hpp>
#include <forgery/core/random.hpp>
#include <forgery/ops/elementwise.hpp>

#include "support/checks.hpp"

using namespace forgery;

TEST_CASE("bf16 rounds to the nearest, ties to even, and keeps what is not a number") {
  CHECK(float(bf16(1 + 0x1p-8F)) == 1);
  CHECK(float(bf16(1 + 0x3p-8F)) == 1 + 0x1p-6F);
  CHECK(float(bf16(1 + 0x1.1p-8F)) == 1 + 0x1p-7F);
  CHECK(std::isnan(float(bf16(std::bit_cast<float>(0x7fffffff)))));
  CHECK(std::isinf(float(bf16(INFINITY))));
}

TEST_CASE("a tensor and an Eigen matrix share their memory") {
  const Device device = cpu_device();
  RowMatrix<float> matrix(2, 3);
  matrix << 1, 2, 3, 4, 5, 6;
  const Tensor<float> tensor = as_tensor(device, matrix);
  CHECK(sum(tensor, over_channels).download() == std::vector<float>{6, 15});
  as_matrix(tensor)(1, 2) = 9;
  CHECK(matrix(1, 2) == 9);
}

TEST_CASE("impossible shapes and devices are errors") {
  const Device device = cpu_device();
  test::check_error(ErrorCode::invalid_argument, "[2, 0]", [] { Shape{2, 0}.count(); });
  test::check_error(ErrorCode::invalid_argument, "no tensor", [] { Shape{1 << 30, 1 << 30, 1 << 30}.count(); });
  test::check_error(ErrorCode::invalid_argument, "3 values for the shape [2]",
                    [&] { Tensor<float>(device, {2}, std::vector<float>(3)).size(); });
  test::check_error(ErrorCode::invalid_argument, "no kernels", [&] { full<double>(device, {2}, 1); });
  test::check_error(ErrorCode::invalid_argument, "unknown device 'cuda:x'", [] { open_device("cuda:x"); });
  test::check_error(ErrorCode::device_unavailable, "cuda", [] { open_device("cuda"); });
  test::check_error(ErrorCode::device_unavailable, "mmx", [] { cpu_device({.instruction_set = "mmx"}); });
}

TEST_CASE("the profiler counts each launch and its bytes") {
  const auto profile = std::make_shared<Profile>();
  const Tensor<float> x = full<float>(profiling_device(cpu_device(), profile), {100}, 2);
  CHECK((x * x).download()[99] == 4);
  CHECK(profile->at("map of 100").launches == 2);
  CHECK(profile->at("map of 100").bytes == 400 + 1200);
}

namespace {

struct LimitedMemory {
  struct Account {
    std::size_t limit = SIZE_MAX, held = 0, requests = 0;
  }* account;

  void* take(std::size_t bytes) const {
    if (account->held + bytes > account->limit) return nullptr;
    account->held += bytes;
    ++account->requests;
    return new char;
  }
  void give_back(void* memory, std::size_t bytes) const {
    account->held -= bytes;
    delete static_cast<char*>(memory);
  }
};

}  // namespace

TEST_CASE("the allocator reuses blocks, stays bounded under mixed sizes, and survives running out") {
  LimitedMemory::Account account;
  {
    CachingAllocator<LimitedMemory> allocator({&account});
    for (int i = 0; i < 10; ++i) allocator.release(allocator.allocate(5000));
    CHECK(account.requests == 1);

    Random random(1);
    for (int i = 0; i < 10'000; ++i) allocator.release(allocator.allocate(std::exp(random.uniform(0, std::log(1e6)))));
    CHECK(account.held <= 2'000'000);

    account.limit = 3'000'000;
    test::check_error(ErrorCode::out_of_memory, "4000000 bytes", [&] { allocator.allocate(4'000'000); });
    allocator.release(allocator.allocate(2'900'000));
  }
  CHECK(account.held == 0);
}
