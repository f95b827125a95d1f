#pragma once

// The vector type that all CPU kernels are written over. Everything in src/cpu's headers has internal linkage and
// uses no standard library function, because the linker would keep one copy of it for all instruction sets.

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <utility>

#include "cpu/runtime.hpp"

#define FORGERY_INLINE_LAMBDA __attribute__((always_inline))
#define FORGERY_UNROLL _Pragma("GCC unroll 32")

namespace forgery::cpu {
namespace {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX2__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif

using Vec [[gnu::vector_size(4 * lanes), gnu::may_alias]] = float;
using Bits [[gnu::vector_size(4 * lanes), gnu::may_alias]] = std::uint32_t;
using Ints [[gnu::vector_size(4 * lanes)]] = std::int32_t;
using Halves [[gnu::vector_size(2 * lanes)]] = std::uint16_t;

// clang-format off
template <class N> FORGERY_INLINE constexpr N smaller(N a, N b) { return b < a ? b : a; }
template <class N> FORGERY_INLINE constexpr N larger(N a, N b) { return a < b ? b : a; }
template <class N> FORGERY_INLINE constexpr N divide_up(N a, std::type_identity_t<N> b) { return (a + b - 1) / b; }
template <class N> FORGERY_INLINE constexpr N round_up(N a, std::type_identity_t<N> b) { return divide_up(a, b) * b; }
// clang-format on

FORGERY_INLINE Vec splat(float value) { return value - Vec{}; }

/// Keeps the compiler from loading a value again for each of its uses.
FORGERY_INLINE Vec in_register(Vec x) {
#ifdef __x86_64__
  asm("" : "+v"(x));
#endif
  return x;
}

/// The upper 16 bits of each lane hold its value as a bf16; the lower ones are undefined.
FORGERY_INLINE Bits rounded_to_bf16(Vec x) {
  const Bits bits = (Bits)x;
  return (Ints)(bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
}

/// All bits set in the first `count` lanes.
FORGERY_INLINE Ints lanes_below(Index count) {
  Ints index{};
  FORGERY_UNROLL
  for (int lane = 0; lane < lanes; ++lane) index[lane] = lane;
  return index < static_cast<int>(count);
}

// Loads and stores take the number of values that are left. Lanes past it load as zero and are not stored.
#ifdef __AVX512F__
FORGERY_INLINE __mmask16 first_lanes(Index count) { return _bzhi_u32(0xffff, smaller<Index>(count, lanes)); }
FORGERY_INLINE bool surely_whole(Index count) { return __builtin_constant_p(count) && count >= lanes; }
FORGERY_INLINE Vec load(const float* from, Index count = lanes) {
  return surely_whole(count) ? _mm512_loadu_ps(from) : _mm512_maskz_loadu_ps(first_lanes(count), from);
}
FORGERY_INLINE Vec load(const bf16* from, Index count = lanes) {
  const __m256i halves =
      surely_whole(count) ? _mm256_loadu_epi16(from) : _mm256_maskz_loadu_epi16(first_lanes(count), from);
  return (Vec)((Bits)_mm512_maskz_cvtepu16_epi32(0xffff, halves) << 16);
}
FORGERY_INLINE void store(float* to, Vec x, Index count = lanes) {
  surely_whole(count) ? _mm512_storeu_ps(to, x) : _mm512_mask_storeu_ps(to, first_lanes(count), x);
}
FORGERY_INLINE void store(bf16* to, Vec x, Index count = lanes) {
#ifdef __AVX512BF16__
  const auto halves = (__m256i)_mm512_cvtneps_pbh(x);
#else
  const auto halves = (__m256i) __builtin_convertvector(rounded_to_bf16(x) >> 16, Halves);
#endif
  surely_whole(count) ? _mm256_storeu_epi16(to, halves) : _mm256_mask_storeu_epi16(to, first_lanes(count), halves);
}
#else
// Without masks, a part of a vector goes through memory. That is rare, so it stays out of the loops' code.
template <class Vector, class Value>
[[gnu::noinline, gnu::cold]] Vector load_part(const Value* from, Index count) {
  Vector x{};
  __builtin_memcpy(&x, from, count * sizeof(Value));
  return x;
}
template <class Vector, class Value>
FORGERY_INLINE Vector load_lanes(const Value* from, Index count) {
  if (count < lanes) [[unlikely]] {
#ifdef __AVX2__
    if constexpr (sizeof(Value) == 4) return _mm256_maskload_ps(from, (__m256i)lanes_below(count));
#endif
    if constexpr (sizeof(Value) < 4 || lanes == 4) return load_part<Vector>(from, count);
  }
  Vector x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}
template <class Vector, class Value>
FORGERY_INLINE void store_lanes(Value* to, Vector x, Index count) {
  if (count < lanes) [[unlikely]] {
#ifdef __AVX2__
    if constexpr (sizeof(Value) == 4) return _mm256_maskstore_ps(to, (__m256i)lanes_below(count), x);
#endif
    const Vector part = x;
    return (void)__builtin_memcpy(to, &part, count * sizeof(Value));
  }
  __builtin_memcpy(to, &x, sizeof x);
}
FORGERY_INLINE Vec load(const float* from, Index count = lanes) { return load_lanes<Vec>(from, count); }
FORGERY_INLINE Vec load(const bf16* from, Index count = lanes) {
  return (Vec)(__builtin_convertvector(load_lanes<Halves>(&from->bits, count), Bits) << 16);
}
FORGERY_INLINE void store(float* to, Vec x, Index count = lanes) { store_lanes(to, x, count); }
FORGERY_INLINE void store(bf16* to, Vec x, Index count = lanes) {
  store_lanes(&to->bits, __builtin_convertvector(rounded_to_bf16(x) >> 16, Halves), count);
}
#endif

/// Calls `body(offset, count)` for each vector of a run. For all but the last, `count` is a constant, so no mask is
/// made.
template <class Body>
FORGERY_INLINE void for_each_vector(Index length, const Body& body) {
  Index i = 0;
  for (; i + lanes <= length; i += lanes) body(i, lanes);
  if (i < length) body(i, length - i);
}

/// Starts fetching `count` values. The processor's own guesses lag behind loops that are masked or not quite linear.
template <int CacheLevel = 1, class T>
FORGERY_INLINE void prefetch(const T* first, Index count) {
  for (Index i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(first + i, 0, 4 - CacheLevel);
}

/// For a loop that is now reading `count` values at `current`: fetches as many from a little further on.
template <class T>
FORGERY_INLINE void read_ahead(const T* current, Index count) {
  prefetch(current + larger<Index>(count, 3072 / sizeof(T)), count);
}

/// Copies up to one cache line without changing a bit, and zeroes the rest of `room` bytes at `to`.
FORGERY_INLINE void copy_line(void* to, const void* from, int bytes, int room) {
#ifdef __AVX512F__
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ULL, room), _mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, bytes), from));
#else
  if ((bytes | room) % 4 == 0) {
    for (int i = 0; i < room / 4; i += lanes) {
      const Vec words = i < bytes / 4 ? load(static_cast<const float*>(from) + i, bytes / 4 - i) : Vec{};
      store(static_cast<float*>(to) + i, words, room / 4 - i);
    }
    return;
  }
  __builtin_memset(to, 0, room);
  __builtin_memcpy(to, from, bytes);
#endif
}

/// `x` in the first `count` lanes, and zero in the others.
FORGERY_INLINE Vec keep_first(Vec x, Index count) { return lanes_below(count) ? x : Vec{}; }

/// Lane i of the result is lane `Pick(i)` of `low` and `high` laid end to end.
template <auto Pick, class Vector, int... Lane>
FORGERY_INLINE Vector shuffled(Vector low, Vector high, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(low, high, Pick(Lane)...);
}
template <auto Pick, class Vector>
FORGERY_INLINE Vector shuffled(Vector low, Vector high) {
  return shuffled<Pick>(low, high, std::make_integer_sequence<int, lanes>());
}

// clang-format off
template <int Distance> constexpr int partner_lane(int lane) { return lane ^ Distance; }
template <int Half> constexpr int interleaved_lane(int lane) { return lane % 2 * lanes + Half * lanes / 2 + lane / 2; }
// clang-format on

/// Every lane gets the combination of all lanes.
template <int Distance = lanes / 2, class Combine>
FORGERY_INLINE Vec across_lanes(Vec x, Combine combine) {
  x = combine(x, shuffled<partner_lane<Distance>>(x, x));
  if constexpr (Distance > 1) x = across_lanes<Distance / 2>(x, combine);
  return x;
}

FORGERY_INLINE Vec lane_sum(Vec x) {
  return across_lanes(x, [](Vec a, Vec b) { return a + b; });
}

/// Swaps rows and lanes, by interleaving the two halves of the square once per bit of an index.
FORGERY_INLINE void transpose(Bits (&square)[lanes]) {
  for (int step = 1; step < lanes; step *= 2) {
    Bits mixed[lanes];
    FORGERY_UNROLL
    for (int row = 0; row < lanes / 2; ++row) {
      mixed[2 * row] = shuffled<interleaved_lane<0>>(square[row], square[row + lanes / 2]);
      mixed[2 * row + 1] = shuffled<interleaved_lane<1>>(square[row], square[row + lanes / 2]);
    }
    __builtin_memcpy(square, mixed, sizeof mixed);
  }
}

template <class Value>
Value* scratch(Scratch use, Index count) {
  return static_cast<Value*>(scratch_bytes(use, larger<Index>(count, 1) * sizeof(Value)));
}

template <class Task>
void parallel_for(Backend& backend, Index count, const Task& task) {
  const auto call = [](const void* context, int index) { (*static_cast<const Task*>(context))(index); };
  run_tasks(backend, static_cast<int>(count), call, &task);
}

/// A split of `count` items into runs that are each worth a task. It ignores the number of threads, so that sums
/// over runs come out the same with any number.
struct Runs {
  Index items, length, count;

  Runs(Index item_count, Index values_per_item, Index multiple = 1, Index most = 64) : items(item_count) {
    constexpr Index values_per_task = 8192;
    const Index wanted = larger<Index>(1, smaller(items * values_per_item / values_per_task, most));
    length = round_up(divide_up(items, wanted), multiple);
    count = divide_up(items, length);
  }
  Index first(Index run) const { return run * length; }
  Index end(Index run) const { return smaller(items, (run + 1) * length); }
};

/// Calls `task(first, end)` for each run.
template <class Task>
void parallel_for(Backend& backend, const Runs& runs, const Task& task) {
  parallel_for(backend, runs.count, [&](int run) { task(runs.first(run), runs.end(run)); });
}

template <int Value>
struct Constant {
  static constexpr int value = Value;
};

/// Calls `body(Constant<value>())`, for a `value` from `First` to `Last` that is known only at run time.
template <int First, int Last, class Body>
FORGERY_INLINE void with_constant(int value, const Body& body) {
  if (First == Last || value == First) return body(Constant<First>());
  if constexpr (First < Last) with_constant<First + 1, Last>(value, body);
}

/// Covers a run with strips of `Most` whole vectors, then of half as many, and at last with single ones, which may be
/// cut short. Calls `body(Constant<vectors>(), offset, values_in_each)`.
template <int Most, class Body>
FORGERY_INLINE void for_each_strip(Index length, const Body& body, Index offset = 0) {
  if constexpr (Most > 1) {
    for (; offset + Most * lanes <= length; offset += Most * lanes) body(Constant<Most>(), offset, lanes);
    for_each_strip<Most / 2>(length, body, offset);
  } else {
    for (; offset < length; offset += lanes) body(Constant<1>(), offset, length - offset);
  }
}

}  // namespace
}  // namespace forgery::cpu
