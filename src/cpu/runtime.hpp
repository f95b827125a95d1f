#pragma once

// The border between the kernels, which are compiled once per instruction set, and ordinary code.
// Kernels reach threads, memory and containers only through these functions, none of which is inline.

#include <forgery/backend/kernels.hpp>

namespace forgery::cpu {

/// Each is defined by kernels.cpp, as built for that instruction set.
using Installer = void(KernelTable<float>&, KernelTable<bf16>&);
Installer install_baseline, install_avx2, install_avx512, install_avx512_bf16;

int thread_count(Backend& backend);
void run_tasks(Backend& backend, int count, void (*task)(const void* context, int index), const void* context);

/// Uses of scratch memory that may overlap in time on one thread.
enum class Scratch { plan, partials, input, second_input, sums };

/// The calling thread's own memory, aligned for any vector. It is valid until the next call with the same `use`.
void* scratch_bytes(Scratch use, std::size_t bytes);

/// One term of a weighted sum along an axis.
struct Term {
  int position;
  int tap;  ///< Which of the `spread` sets of values at that position.
  float weight;
};

/// The terms of output `i` are those from `terms[starts[i]]` up to `terms[starts[i + 1]]`.
struct AxisTerms {
  const int* starts;
  const Term* terms;
};

/// kernel::Resample along rows (axis 0) or columns (1). When transposed, output `position * spread + tap` sums plain
/// positions. The result is valid until this thread's next call for the same axis.
AxisTerms resampling_terms(int axis, Resampling mode, int from, int to, int spread, bool transposed);

}  // namespace forgery::cpu
