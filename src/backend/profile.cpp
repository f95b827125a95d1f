#include <forgery/backend/profile.hpp>

#include <chrono>
#include <forgery/backend/kernels.hpp>
#include <numeric>
#include <sstream>

namespace forgery {
namespace {

struct Work {
  std::string name;
  double values = 0;  // read and written
  double flops = 0;
};

template <class... Parts>
std::string joined(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

std::string at(kernel::Extent e) { return joined(" at ", e.batch, 'x', e.height, 'x', e.width); }
double pixels(kernel::Extent e) { return 1.0 * e.batch * e.height * e.width; }
double present(auto*... operands) { return (0.0 + ... + (operands != nullptr)); }

template <class T>
Work conv_work(std::string_view name, const kernel::ConvInput<T>& in, int outputs, double wide_maps) {
  const int inputs = std::accumulate(in.channels, in.channels + in.source_count, 0);
  const double weights = 1.0 * in.size * in.size * inputs * outputs;
  return {joined(name, ' ', in.size, 'x', in.size, ' ', inputs, '>', outputs, at(in.extent)),
          pixels(in.extent) * (inputs + wide_maps * outputs) + weights, 2 * pixels(in.extent) * weights};
}

Work depthwise_work(std::string_view name, kernel::Extent extent, int channels, double maps) {
  const double values = pixels(extent) * channels;
  return {joined(name, ' ', channels, at(extent)), maps * values,
          2 * values * kernel::depthwise_size * kernel::depthwise_size};
}

Work pass(std::string_view name, Index values, double maps) {
  return {joined(name, " of ", values), maps * static_cast<double>(values)};
}

// clang-format off
template <class T> Work work(const kernel::Map<T>& k) { return pass("map", k.sizes[0] * k.sizes[1] * k.sizes[2] * k.sizes[3], present(k.a, k.b, k.out)); }
template <class T> Work work(const kernel::Narrow<T>& k) { return pass("narrow", k.count, 3); }
template <class T> Work work(const kernel::Widen<T>& k) { return pass("widen", k.count, 3); }
template <class T> Work work(const kernel::Reduce<T>& k) { return pass("reduce", k.outer * k.length * k.inner, 1); }
template <class T> Work work(const kernel::ChannelSums<T>& k) { return pass("channel_sums", k.groups * k.pixels * k.channels, present(k.x, k.gradient, k.gate)); }
template <class T> Work work(const kernel::ChannelAffine<T>& k) { return pass("channel_affine", k.groups * k.pixels * k.channels, present(k.a, k.gate, k.b, k.gelu_input, k.out)); }
template <class T> Work work(const kernel::PackWeights<T>& k) { return pass("pack_weights", Index{k.size} * k.size * k.input_count * k.outputs, 3 * present(k.packed)); }
template <class T> Work work(const kernel::Conv<T>& k) { return conv_work("conv", k.in, k.outputs, present(k.addend, k.out, k.before_activation)); }
template <class T> Work work(const kernel::ConvWeightGradient<T>& k) { return conv_work("conv_weight_gradient", k.in, k.outputs, 1); }
template <class T> Work work(const kernel::Unfold<T>& k) { return {joined("unfold ", k.channels, at(k.map)), (pixels(k.map) + pixels(k.windows) * k.size * k.size) * k.channels}; }
template <class T> Work work(const kernel::Depthwise<T>& k) { return depthwise_work("depthwise", k.extent, k.channels, present(k.in, k.addend, k.before_norm, k.out)); }
template <class T> Work work(const kernel::DepthwiseWeightGradient<T>& k) { return depthwise_work("depthwise_weight_gradient", k.extent, k.channels, 2); }
template <class T> Work work(const kernel::LayerNorm<T>& k) { return pass("layer_norm", k.pixels * k.channels, 2); }
template <class T> Work work(const kernel::LayerNormGradient<T>& k) { return pass("layer_norm_gradient", k.pixels * k.channels, 3); }
template <class T> Work work(const kernel::Resample<T>& k) { return {joined("resample ", k.channels, at(k.from), " and", at(k.to)), (pixels(k.from) * k.spread * k.spread + pixels(k.to) * present(k.addend, k.out)) * k.channels}; }
template <class T> Work work(const kernel::FixedFilter<T>& k) { return {joined("fixed_filter ", k.tap_count, " taps", at(k.extent)), pixels(k.extent) * k.channels * (std::is_same_v<T, bf16> ? 3 : 2)}; }
template <class T> Work work(const kernel::Rarity<T>& k) { return pass("rarity", k.batch * k.positions * k.channels, 3); }
template <class T> Work work(const kernel::ExternalAttention<T>& k) { Work done = pass("external_attention", k.batch * k.pixels * k.channels, 3); done.flops = 2 * done.values * k.slots; return done; }
template <class T> Work work(const kernel::AdamW<T>& k) { return pass("adamw", k.count, 7); }
// clang-format on

class ProfilingBackend final : public Backend {
public:
  ProfilingBackend(Device inner, std::shared_ptr<Profile> profile)
      : inner_(std::move(inner)), profile_(std::move(profile)) {
    tables_ = {&floats_, &halves_, &doubles_};
    floats_.fill<ProfilingBackend>();
    halves_.fill<ProfilingBackend>();
  }

  std::string name() const override { return inner_->name(); }
  bool has_native_bf16() const override { return inner_->has_native_bf16(); }
  bool shares_host_memory() const override { return inner_->shares_host_memory(); }
  int threads() const override { return inner_->threads(); }
  void* allocate(std::size_t bytes) override { return inner_->allocate(bytes); }
  void release(void* memory) noexcept override { inner_->release(memory); }
  void upload(void* to, const void* from, std::size_t bytes) override { inner_->upload(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { inner_->download(to, from, bytes); }
  void synchronize() override { inner_->synchronize(); }

  template <template <class> class Launch, class T>
  static void run(Backend& backend, const Launch<T>& launch) {
    auto& self = static_cast<ProfilingBackend&>(backend);
    self.synchronize();
    const auto start = std::chrono::steady_clock::now();
    self.inner_->kernels<T>().template entry<Launch<T>>()(*self.inner_, launch);
    self.synchronize();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const Work done = work(launch);
    KernelCost& cost = (*self.profile_)[done.name];
    cost = {cost.launches + 1, cost.seconds + taken.count(), cost.flops + done.flops,
            cost.bytes + done.values * sizeof(T)};
  }

private:
  Device inner_;
  std::shared_ptr<Profile> profile_;
  KernelTable<float> floats_{};
  KernelTable<bf16> halves_{};
  KernelTable<double> doubles_{};
};

}  // namespace

Device profiling_device(const Device& device, std::shared_ptr<Profile> profile) {
  return std::make_shared<ProfilingBackend>(device, std::move(profile));
}

}  // namespace forgery
