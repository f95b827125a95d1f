#pragma once

// Reduces the rows of [groups, rows, channels]. A block takes a tile of channels and a chunk of rows, and a second
// launch reduces the chunks. The split depends on the shape alone, so every run adds in the same order.

#include "kernels/values.cuh"

namespace forgery::cuda {

struct Columns {
  Index groups, rows, channels;
};

/// Where the results go: [groups, results, channels], or with a `second`, two arrays of [groups, channels].
struct Totals {
  float* first;
  float* second = nullptr;
  bool add = false;

  __device__ float* row(Index index, Index channels) const {
    return second == nullptr ? first + index * channels : (index % 2 == 0 ? first : second) + index / 2 * channels;
  }
};

struct ColumnSplit {
  static constexpr int max_across = 16;       // 256 bytes of a row at a time
  static constexpr int wanted_blocks = 1024;  // about what the largest GPUs hold at once
  static constexpr int min_rows_per_thread = 8;

  ColumnSplit(const Columns& shape, int lanes, bool one_chunk) {
    const Index vectors = shape.channels / lanes;
    tiles = thread_count(divide_up(vectors, max_across));
    across = static_cast<int>(divide_up(vectors, tiles));
    down = block_threads / across;
    const Index wanted_chunks = one_chunk ? 1 : divide_up(wanted_blocks, shape.groups * tiles);
    chunk_rows = thread_count(std::max<Index>(divide_up(shape.rows, wanted_chunks), down * min_rows_per_thread));
    chunks = thread_count(divide_up(thread_count(shape.rows), chunk_rows));
  }

  int across, down;  ///< A block's threads.
  unsigned tiles, chunks, chunk_rows;
};

/// With several chunks, `totals` takes [groups, results, chunks, channels].
template <int N, int Results, class Op, class Visit>
void reduce_chunks(Gpu& gpu, const Columns& shape, const ColumnSplit& split, const Totals& totals, const Visit& visit) {
  const Divisor across(split.across), tiles(split.tiles), groups(shape.groups);
  launch_blocks(gpu, shape.groups * split.tiles * split.chunks, Results * N * block_threads, [=] __device__() {
    unsigned row = threadIdx.x, chunk = blockIdx.x;
    const int channel = (tiles.peel(chunk) * split.across + across.peel(row)) * N;
    const int group = groups.peel(chunk);
    const bool active = row < static_cast<unsigned>(split.down) && channel < shape.channels;

    Floats<N> results[Results];
    FORGERY_UNROLLED(r, Results) results[r] = splat<N>(Op::identity);
    const unsigned end = min((chunk + 1) * split.chunk_rows, static_cast<unsigned>(shape.rows));
    if (active) {
      for (unsigned at = chunk * split.chunk_rows + row; at < end; at += split.down) visit(group, at, channel, results);
    }

    // A tree: the lower half of the rows that are left hands its results to the upper.
    float* mine = shared_floats() + threadIdx.x;
    for (unsigned left = min(static_cast<unsigned>(split.down), end - chunk * split.chunk_rows); left > 1;) {
      const unsigned kept = (left + 1) / 2;
      if (row >= kept && row < left) {
        FORGERY_UNROLLED(i, Results * N) mine[i * block_threads] = results[i / N][i % N];
      }
      __syncthreads();
      if (row + kept < left) {
        const float* other = mine + kept * split.across;
        FORGERY_UNROLLED(i, Results * N)
        results[i / N][i % N] = Op::combine(results[i / N][i % N], other[i * block_threads]);
      }
      left = kept;
    }
    if (!active || row > 0) return;
    FORGERY_UNROLLED(r, Results) {
      float* to = totals.row((Index{group} * Results + r) * split.chunks + chunk, shape.channels) + channel;
      FORGERY_UNROLLED(i, N) to[i] = totals.add ? to[i] + results[r][i] : results[r][i];
    }
  });
}

/// The visitor of a plain reduction.
template <int N, class Op, class T>
struct ReadColumns {
  const T* in;
  Columns shape;

  __device__ void operator()(int group, unsigned row, int channel, Floats<N>* results) const {
    const Floats<N> values = load<N>(in + (group * shape.rows + row) * shape.channels + channel);
    FORGERY_UNROLLED(i, N) results[0][i] = Op::combine(results[0][i], values[i]);
  }
};

/// `visit(group, row, channel, results)` combines what one row gives for N channels into `Results` running results.
template <int N, int Results, class Op = Sum, class Visit>
void reduce_columns(Gpu& gpu, const Columns& shape, const Totals& totals, const Visit& visit) {
  const ColumnSplit split(shape, N, false);
  const Columns rest{shape.groups * Results, split.chunks, shape.channels};
  const Scratch<float> partial(gpu, split.chunks > 1 ? rest.groups * rest.rows * rest.channels : 0);
  reduce_chunks<N, Results, Op>(gpu, shape, split, split.chunks > 1 ? Totals{partial.data()} : totals, visit);
  if (split.chunks == 1) return;
  reduce_chunks<1, 1, Op>(gpu, rest, ColumnSplit(rest, 1, true), totals,
                          ReadColumns<1, Op, float>{partial.data(), rest});
}

}  // namespace forgery::cuda
