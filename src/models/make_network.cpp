#include <forgery/models/edge_guided_net.hpp>
#include <forgery/models/hpunet.hpp>

namespace forgery {
namespace {

template <class T>
std::unique_ptr<Network<float>> build(const EdgeConfig& config) {
  return std::make_unique<EdgeGuidedNet<T>>(config);
}

template <class T>
std::unique_ptr<Network<float>> build(const HpuConfig& config) {
  return std::make_unique<HpuNet<T>>(config);
}

}  // namespace

std::unique_ptr<Network<float>> make_network(const NetworkConfig& config, Precision precision) {
  require(precision != Precision::automatic, "make_network: resolve() the precision first");
  return std::visit([&](const auto& c) { return precision == Precision::bf16 ? build<bf16>(c) : build<float>(c); },
                    config);
}

}  // namespace forgery
