#include <forgery/models/weights.hpp>

namespace forgery {
namespace {

template <class R>
std::vector<Index> stored_shape(const Parameter<R>& parameter) {
  const Shape& shape = parameter.shape;
  if (parameter.kind == ParameterKind::conv) return {shape[3], shape[2], shape[0], shape[1]};
  if (parameter.kind == ParameterKind::linear) return {shape[3], shape[2]};
  std::vector<Index> sizes(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) sizes[axis] = shape[axis];
  return sizes;
}

/// Turns [first, middle, last] into [last, middle, first], a strip at a time so that both sides stay in the cache.
template <class R>
std::vector<R> with_ends_swapped(const std::vector<R>& values, Index first, Index middle, Index last) {
  constexpr Index strip = 16;
  std::vector<R> swapped(values.size());
  for (Index start = 0; start < first; start += strip) {
    for (Index j = 0; j < middle; ++j) {
      for (Index k = 0; k < last; ++k) {
        for (Index i = start; i < std::min(first, start + strip); ++i) {
          swapped[(k * middle + j) * first + i] = values[(i * middle + j) * last + k];
        }
      }
    }
  }
  return swapped;
}

/// transformers' name for the ConvNeXt parameter that timm calls `name`.
std::string in_transformers_naming(std::string name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> changes{{
      {"stem.0", "embeddings.patch_embeddings"},
      {"stem.1", "embeddings.layernorm"},
      {"stages", "encoder.stages"},
      {"downsample", "downsampling_layer"},
      {"blocks", "layers"},
      {"conv_dw", "dwconv"},
      {".norm", ".layernorm"},
      {"mlp.fc", "pwconv"},
      {"mlp.grn", "grn"},
      {"gamma", "layer_scale_parameter"},
  }};
  for (const auto& [from, to] : changes) {
    if (const auto at = name.find(from); at != std::string::npos) name.replace(at, from.size(), to);
  }
  return name;
}

/// The file's name for that parameter, or nothing.
std::string find_convnext_tensor(const TensorFile& file, const std::string& name) {
  const std::string other = in_transformers_naming(name);
  for (const std::string& candidate : {name, other, "convnext." + other, "convnextv2." + other}) {
    if (file.entries().contains(candidate)) return candidate;
  }
  return "";
}

}  // namespace

template <class R>
std::vector<R> read_parameter(const TensorFile& file, const std::string& tensor, const Parameter<R>& parameter) {
  std::vector<R> values = file.values<R>(tensor, stored_shape(parameter));
  const Shape& shape = parameter.shape;
  return parameter.is_matrix() ? with_ends_swapped(values, shape[3], shape[2], shape.count(0, 2)) : values;
}

template <class R>
void load_weights(BasicModule<R>& module, const TensorFile& file, const Device& device, const std::string& prefix) {
  for (const Parameter<R>& parameter : module.parameters())
    file.entry(prefix + parameter.name, stored_shape(parameter));
  module.set_parameters(device, [&](const Parameter<R>& p) { return read_parameter(file, prefix + p.name, p); });
}

void load_state_dict(BasicModule<float>& module, const TensorFile& file, const Device& device) {
  load_weights(module, file, device);
  auto others = file.entries();
  for (const Parameter<float>& parameter : module.parameters()) others.erase(parameter.name);
  if (others.empty()) return;
  fail(ErrorCode::bad_model, file.name(), ": this network has no place for ", others.size(),
       " of its tensors, such as ", others.begin()->first);
}

template <class R>
void save_weights(BasicModule<R>& module, TensorFileWriter& file, bool halve, const std::string& prefix) {
  for (const Parameter<R>& parameter : module.parameters()) {
    std::vector<R> values = parameter.tensor->download();
    const Shape& shape = parameter.shape;
    if (parameter.is_matrix()) values = with_ends_swapped(values, shape.count(0, 2), shape[2], shape[3]);
    StoredType type = std::is_same_v<R, double> ? StoredType::f64 : StoredType::f32;
    if (parameter.is_matrix() && halve) type = StoredType::f16;
    if (parameter.kind == ParameterKind::counter) type = StoredType::i64;
    file.add<R>(prefix + parameter.name, stored_shape(parameter), values, type);
  }
}

void import_convnext(BasicModule<float>& module, const TensorFile& file, const std::string& prefix) {
  const bool is_v1 = std::ranges::none_of(
      file.entries(), [](const auto& entry) { return entry.first.find(".grn.") != std::string::npos; });
  std::vector<std::pair<Tensor<float>*, std::vector<float>>> imported;
  for (Parameter<float> parameter : module.parameters()) {
    if (!parameter.name.starts_with(prefix)) continue;
    const std::string name = parameter.name.substr(prefix.size()), found = find_convnext_tensor(file, name);
    std::vector<float>& values = imported.emplace_back(parameter.tensor, parameter.shape.count()).second;
    if (found.empty() && is_v1 && name.find("grn") != std::string::npos) continue;
    if (found.empty()) fail(ErrorCode::bad_model, file.name(), ": not this encoder's ConvNeXt weights: no ", name);
    // timm keeps small networks' linear layers as 1x1 convolutions, and transformers keeps GRN's vectors in 4-D.
    if (file.entries().at(found).shape.size() == 4) {
      if (parameter.is_matrix()) parameter.kind = ParameterKind::conv;
      parameter.shape = parameter.shape.padded();
    }
    values = read_parameter(file, found, parameter);

    const auto second_product = name.find("mlp.fc2");
    if (second_product == std::string::npos) continue;
    const std::string layer_scale = find_convnext_tensor(file, name.substr(0, second_product) + "gamma");
    if (layer_scale.empty()) continue;
    const std::vector<float> scale = file.values<float>(layer_scale, {parameter.shape[-1]});
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= scale[i % scale.size()];
  }
  // A deeper network of the same widths has every tensor that we asked for, and would silently lose its last blocks.
  const auto is_block = [](std::string_view name) {
    return name.ends_with("conv_dw.bias") || name.ends_with("dwconv.bias");
  };
  const auto ours = std::ranges::count_if(module.parameters(), is_block, &Parameter<float>::name);
  const auto theirs = std::ranges::count_if(file.entries(), [&](const auto& entry) { return is_block(entry.first); });
  if (ours != theirs) fail(ErrorCode::bad_model, file.name(), ": it has ", theirs, " blocks, and this encoder ", ours);
  for (const auto& [tensor, values] : imported) tensor->upload(values);
}

template std::vector<float> read_parameter(const TensorFile&, const std::string&, const Parameter<float>&);
template std::vector<double> read_parameter(const TensorFile&, const std::string&, const Parameter<double>&);
template void load_weights(BasicModule<float>&, const TensorFile&, const Device&, const std::string&);
template void load_weights(BasicModule<double>&, const TensorFile&, const Device&, const std::string&);
template void save_weights(BasicModule<float>&, TensorFileWriter&, bool, const std::string&);
template void save_weights(BasicModule<double>&, TensorFileWriter&, bool, const std::string&);

}  // namespace forgery
