#pragma once

// Ops that move values without changing them.

#include <forgery/ops/tape.hpp>

namespace forgery {

/// Shares the memory of `x`.
template <class T>
Tensor<T> reshape(const Tensor<T>& x, const Shape& shape) {
  require(shape.count() == x.size(), "reshape: ", x.shape(), " cannot become ", shape);
  if (shape == x.shape()) return x;
  Tensor<T> out = x.view(shape);
  if (recording(x)) on_backward(out, [dx = GradientOf(x)](const Tensor<T>& g) { dx.add(g); });
  return out;
}

/// Between bf16 and float. To the same type it costs nothing.
template <class To, class From>
Tensor<To> cast(const Tensor<From>& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    Tensor<To> out(x.device(), x.shape());
    if constexpr (std::is_same_v<To, bf16>) {
      launch(x.device(), kernel::Narrow<To>{x.data(), out.data(), x.size()});
    } else {
      launch(x.device(), kernel::Widen<From>{x.data(), out.data(), x.size()});
    }
    if (recording(x)) on_backward(out, [dx = GradientOf(x)](const Tensor<To>& g) { dx.add(cast<From>(g)); });
    return out;
  }
}

/// The part of `whole` from `first` on along an axis.
template <class T>
Strided<T> starting_at(const Tensor<T>& whole, int axis, Index first) {
  const Shape& shape = whole.shape();
  return {whole.data() + first * shape.count(shape.position(axis) + 1, shape.rank()), strides_of(shape)};
}

template <class T>
Tensor<T> slice(const Tensor<T>& x, int axis, Index first, Index count) {
  require(first >= 0 && count > 0 && first + count <= x.shape()[axis], "slice: ", count, " from ", first,
          " along axis ", axis, " leaves ", x.shape());
  if (count == x.shape()[axis]) return x;
  Tensor<T> out(x.device(), x.shape().with(axis, count));
  copy_into<T>(x.device(), out.shape(), out, starting_at(x, axis, first));
  if (recording(x)) {
    on_backward(out, [dx = GradientOf(x), axis, first](const Tensor<T>& g) {
      const Strided<T> part = starting_at(dx.buffer(g.device()), axis, first);
      map_into<T>(g.device(), Formula::add, g.shape(), part, part, g, 1, 1);
    });
  }
  return out;
}

/// Tensors to be read as one, joined along their channels.
template <class T>
using Sources = std::vector<Tensor<T>>;

template <class T>
bool recording_any(const Sources<T>& sources) {
  return std::ranges::any_of(sources, [](const Tensor<T>& source) { return recording(source); });
}

template <class T>
Tensor<T> concatenate(const Sources<T>& parts, int axis = -1) {
  require(!parts.empty(), "concatenate: there are no parts");
  if (parts.size() == 1) return parts.front();
  const Shape& first = parts.front().shape();
  Index total = 0;
  for (const Tensor<T>& part : parts) {
    require(part.shape().with(axis, 1) == first.with(axis, 1), "concatenate: ", first, " and ", part.shape(),
            " differ outside axis ", axis);
    total += part.shape()[axis];
  }
  Tensor<T> out(parts.front().device(), first.with(axis, total));
  std::vector<GradientOf<T>> gradients;
  for (Index offset = 0; const Tensor<T>& part : parts) {
    copy_into<T>(common_device("concatenate", part, out), part.shape(), starting_at(out, axis, offset), part);
    offset += part.shape()[axis];
    gradients.emplace_back(part);
  }
  if (recording_any(parts)) {
    on_backward(out, [gradients, axis](const Tensor<T>& g) {
      for (Index offset = 0; const GradientOf<T>& gradient : gradients) {
        if (gradient) gradient.add(slice(g, axis, offset, gradient.shape()[axis]));
        offset += gradient.shape()[axis];
      }
    });
  }
  return out;
}

/// Swaps two axes.
template <class T>
Tensor<T> transpose(const Tensor<T>& x, int first, int second) {
  const Shape& shape = x.shape();
  Tensor<T> out(x.device(), shape.with(first, shape[second]).with(second, shape[first]));
  Strided<T> from = x;
  const int lead = Shape::max_rank - shape.rank();
  std::swap(from.strides[lead + shape.position(first)], from.strides[lead + shape.position(second)]);
  copy_into<T>(x.device(), out.shape(), out, from);
  if (recording(x)) {
    on_backward(out, [=, dx = GradientOf(x)](const Tensor<T>& g) { dx.add(transpose(g, first, second)); });
  }
  return out;
}

/// Each window of a map as one pixel with [size, size, channels] values. The padding is zeros.
template <class T>
Tensor<T> unfold(const Tensor<T>& x, int size, int stride, int padding = 0) {
  const kernel::Extent map = extent_of("unfold", x);
  require(size > 0 && stride > 0 && padding >= 0 && size <= std::min(map.height, map.width) + 2 * padding,
          "unfold: windows of size ", size, ", stride ", stride, " and padding ", padding, " do not fit ", x.shape());
  const auto count = [&](int side) { return (side + 2 * padding - size) / stride + 1; };
  kernel::Unfold<T> k{map, {map.batch, count(map.height), count(map.width)}, channels_of(x), size, stride, padding};
  Tensor<T> out(x.device(), {map.batch, k.windows.height, k.windows.width, size * size * k.channels});
  k.in = x.data();
  k.out = out.data();
  launch(x.device(), k);
  if (recording(x)) {
    on_backward(out, [k, dx = GradientOf(x)](const Tensor<T>& g) {
      const Tensor<T> folded(g.device(), dx.shape());
      launch(g.device(), kernel::Unfold<T>{k.map, k.windows, k.channels, k.size, k.stride, k.padding, true, g.data(),
                                           folded.data()});
      dx.add(folded);
    });
  }
  return out;
}

}  // namespace forgery
