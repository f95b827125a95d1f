#pragma once

#include <deque>
#include <forgery/core/random.hpp>
#include <forgery/ops/tape.hpp>
#include <string>

namespace forgery {

/// How a parameter starts: `centre` plus noise.
struct Initializer {
  double centre = 0;
  double uniform_bound = 0;
  double normal_deviation = 0;

  double draw(Random& random) const {
    if (normal_deviation > 0) return centre + normal_deviation * random.normal();
    return centre + random.uniform(-uniform_bound, uniform_bound);
  }
};

enum class ParameterKind {
  vector,     ///< A bias or a scale.
  conv,       ///< [size, size, inputs, outputs] here, and [outputs, inputs, size, size] in PyTorch and in files.
  linear,     ///< [1, 1, inputs, outputs] here, and [outputs, inputs] there.
  statistic,  ///< Stored, but not trained.
  counter,    ///< A statistic that is stored as an integer.
};

template <class R>
struct Parameter {
  std::string name;  ///< As in the PyTorch network's state_dict.
  Tensor<R>* tensor;
  Shape shape;
  ParameterKind kind = ParameterKind::vector;
  Initializer initializer;

  bool trainable() const { return kind < ParameterKind::statistic; }
  bool is_matrix() const { return kind == ParameterKind::conv || kind == ParameterKind::linear; }
};

/// A layer or network: a tree of named parameters of type R.
/// Constructing one allocates no tensor; initialize() or load_weights() does. It starts in training mode.
template <class R>
class BasicModule {
public:
  BasicModule() = default;
  BasicModule(const BasicModule&) = delete;
  BasicModule& operator=(const BasicModule&) = delete;
  virtual ~BasicModule() = default;

  /// Every parameter and statistic, children's included.
  std::vector<Parameter<R>> parameters() {
    std::vector<Parameter<R>> all;
    collect("", all);
    return all;
  }

  void initialize(const Device& device, std::uint64_t seed = 0) {
    Random random(seed);
    set_parameters(device, [&](const Parameter<R>& parameter) {
      std::vector<R> values(parameter.shape.count());
      for (R& value : values) value = static_cast<R>(parameter.initializer.draw(random));
      return values;
    });
  }

  /// Gives every parameter the values that `values_of(parameter)` returns, and enters training mode.
  template <class ValuesOf>
  void set_parameters(const Device& device, ValuesOf&& values_of) {
    for (const Parameter<R>& parameter : parameters()) {
      *parameter.tensor = Tensor<R>(device, parameter.shape, values_of(parameter));
      if (parameter.trainable()) parameter.tensor->track();
    }
    for_each_module([&](BasicModule& module) { module.on_device(device); });
    train();
  }

  /// Training mode: batch norm uses and records each batch's statistics.
  void train() { set_frozen(false); }
  /// Inference mode: batch norm is folded into the convolutions, and weights are packed once.
  /// Call it again after changing any weight.
  void freeze() { set_frozen(true); }
  bool frozen() const { return frozen_; }

protected:
  void add_parameter(Parameter<R> parameter) { own_.push_back(std::move(parameter)); }
  /// With an empty name, the child's parameters count as this module's own.
  void add_child(std::string name, BasicModule& child) { children_.emplace_back(std::move(name), &child); }
  /// Appends a layer to `list`, as the child "prefix.N".
  template <class Layer, class... Arguments>
  Layer& append_child(const std::string& prefix, std::deque<Layer>& list, Arguments&&... arguments) {
    Layer& layer = list.emplace_back(std::forward<Arguments>(arguments)...);
    add_child((prefix.empty() ? "" : prefix + ".") + std::to_string(list.size() - 1), layer);
    return layer;
  }

  /// For making constant tensors.
  virtual void on_device(const Device& /*device*/) {}
  /// Called on parents before their children.
  virtual void on_mode_change() {}

private:
  void collect(const std::string& prefix, std::vector<Parameter<R>>& all) {
    for (const Parameter<R>& parameter : own_) all.emplace_back(parameter).name.insert(0, prefix);
    for (const auto& [name, child] : children_) child->collect(name.empty() ? prefix : prefix + name + ".", all);
  }

  template <class Visit>
  void for_each_module(const Visit& visit) {
    visit(*this);
    for (const auto& child : children_) child.second->for_each_module(visit);
  }

  void set_frozen(bool frozen) {
    const Tape::Pause pause;
    for_each_module([&](BasicModule& module) {
      module.frozen_ = frozen;
      module.on_mode_change();
    });
  }

  std::vector<Parameter<R>> own_;
  std::vector<std::pair<std::string, BasicModule*>> children_;
  bool frozen_ = false;
};

/// The base of a layer whose activations are T.
template <class T>
using Module = BasicModule<Real<T>>;

}  // namespace forgery
