#pragma once

// Moves a module's parameters to and from files, under the names and shapes of PyTorch's state_dict.
// R is float or double.

#include <forgery/models/safetensors.hpp>
#include <forgery/nn/module.hpp>

namespace forgery {

/// Checks every name and shape before it allocates anything.
template <class R>
void load_weights(BasicModule<R>& module, const TensorFile& file, const Device& device, const std::string& prefix = "");

/// The same for a file that must hold nothing else, as PyTorch's strict loading has it.
void load_state_dict(BasicModule<float>& module, const TensorFile& file, const Device& device);

/// With `halve`, weight matrices are stored as f16. Vectors and statistics, which are few, keep their precision.
template <class R>
void save_weights(BasicModule<R>& module, TensorFileWriter& file, bool halve = false, const std::string& prefix = "");

/// The file's values for one parameter, in this library's layout.
template <class R>
std::vector<R> read_parameter(const TensorFile& file, const std::string& tensor, const Parameter<R>& parameter);

/// Overwrites the parameters below `prefix`, which are those of a ConvNextV2, with public ConvNeXt weights in timm's
/// or transformers' naming. V1 weights work too: GRN at zero is the identity, and the layer scale folds into fc2.
void import_convnext(BasicModule<float>& module, const TensorFile& file, const std::string& prefix = "");

}  // namespace forgery
