#pragma once

#include <forgery/models/network.hpp>
#include <forgery/train/trainer.hpp>

namespace forgery {

/// `config` with the label tree that `choice` asks for, if it has one. `labels` are the training data's.
NetworkConfig with_label_tree(NetworkConfig config, TreeChoice choice, const std::vector<std::string>& labels);

/// Copies the weights of a network that differs only in its label tree. A level whose classes changed keeps the
/// detection head that it has.
void copy_shared_weights(Network<float>& to, Network<float>& from);

}  // namespace forgery
