#pragma once

#include <cudnn_graph.h>

#include <array>
#include <vector>

#include "libraries.hpp"
#include "status.hpp"

#define CUDNN(FUNCTION) FORGERY_LOADED(Library::cudnn, FUNCTION)
#define CALL_CUDNN(FUNCTION, ...) check_cudnn(CUDNN(FUNCTION)(__VA_ARGS__), #FUNCTION)

namespace forgery::cuda {

inline void check_cudnn(cudnnStatus_t status, const char* function) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> detail{};
  CUDNN(cudnnGetLastErrorString)(detail.data(), detail.size());
  const bool memory = status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
                      status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
  fail(memory ? ErrorCode::out_of_memory : ErrorCode::device_unavailable, function,
       " failed: ", CUDNN(cudnnGetErrorString)(status), ' ', detail.data());
}

/// One object of cuDNN's graph interface. It keeps alive those that it refers to, and copies share it.
class Descriptor {
public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t kind) : state_(std::make_shared<State>()) {
    CALL_CUDNN(cudnnBackendCreateDescriptor, kind, &state_->raw);
  }

  cudnnBackendDescriptor_t raw() const { return state_->raw; }
  void keep_alive(const Descriptor& other) { state_->parts.push_back(other); }

  template <class Value>
  Descriptor& set(Name name, Type type, const std::vector<Value>& values) {
    CALL_CUDNN(cudnnBackendSetAttribute, raw(), name, type, std::ssize(values), values.data());
    return *this;
  }
  template <class Value>
  Descriptor& set(Name name, Type type, Value value) {
    CALL_CUDNN(cudnnBackendSetAttribute, raw(), name, type, 1, &value);
    return *this;
  }
  Descriptor& set_integers(Name name, const std::vector<std::int64_t>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor& set_parts(Name name, const std::vector<Descriptor>& parts) {
    for (const Descriptor& part : parts) keep_alive(part);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, raw_of(parts));
  }

  Descriptor& finalize() {
    CALL_CUDNN(cudnnBackendFinalize, raw());
    return *this;
  }
  /// For the steps at which cuDNN may turn down a graph or an engine, which it does with many different statuses.
  bool try_finalize() { return CUDNN(cudnnBackendFinalize)(raw()) == CUDNN_STATUS_SUCCESS; }

  /// At most as many values as `room` has.
  template <class Value>
  std::vector<Value> get(Name name, Type type, std::vector<Value> room) const {
    std::int64_t count = 0;
    CALL_CUDNN(cudnnBackendGetAttribute, raw(), name, type, std::ssize(room), &count, room.data());
    room.resize(std::min(room.size(), static_cast<std::size_t>(count)));
    return room;
  }
  std::int64_t count_parts(Name name) const {
    std::int64_t count = 0;
    CALL_CUDNN(cudnnBackendGetAttribute, raw(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, nullptr);
    return count;
  }
  /// cuDNN fills in descriptors that the caller has made.
  std::vector<Descriptor> get_parts(Name name, cudnnBackendDescriptorType_t kind, std::int64_t count) const {
    std::vector<Descriptor> parts;
    while (std::ssize(parts) < count) parts.emplace_back(kind).keep_alive(*this);
    if (count > 0)
      parts.erase(parts.begin() + std::ssize(get(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, raw_of(parts))), parts.end());
    return parts;
  }

private:
  static std::vector<cudnnBackendDescriptor_t> raw_of(const std::vector<Descriptor>& parts) {
    std::vector<cudnnBackendDescriptor_t> raws(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) raws[i] = parts[i].raw();
    return raws;
  }

  struct State {
    ~State() {
      if (raw != nullptr) destroy(raw);
    }

    decltype(&cudnnBackendDestroyDescriptor) destroy = CUDNN(cudnnBackendDestroyDescriptor);
    cudnnBackendDescriptor_t raw = nullptr;
    std::vector<Descriptor> parts;
  };
  std::shared_ptr<State> state_;
};

}  // namespace forgery::cuda
