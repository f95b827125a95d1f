#pragma once

#include <cstddef>
#include <forgery/core/scalar.hpp>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

namespace forgery {

template <class T>
struct KernelTable;

/// One place to compute: its memory, its kernels, and one queue of work that runs in order.
/// Its pointers are opaque, and a kernel may return before it has run. Only download() and synchronize() wait.
/// One thread at a time may queue work.
class Backend {
public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual bool has_native_bf16() const { return false; }
  /// Whether the host may use this back end's pointers directly.
  virtual bool shares_host_memory() const = 0;
  virtual int threads() const { return 1; }

  virtual void* allocate(std::size_t bytes) = 0;
  /// Work that is already queued may still use the memory.
  virtual void release(void* memory) noexcept = 0;
  /// The host's bytes may change as soon as this returns.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void synchronize() {}

  /// Whether record() is worth trying.
  virtual bool can_record() const { return false; }
  /// Notes the kernels that `queue` launches, without running them, and returns a call that queues them all at once,
  /// on the same memory. It is empty if they cannot be recorded, as uploads and downloads cannot. See ops/repeated.hpp.
  virtual std::function<void()> record(const std::function<void()>& /*queue*/) { return {}; }

  /// The kernels for activations of type T. Replace an entry to run a kernel of your own.
  template <class T>
  KernelTable<T>& kernels() {
    return *std::get<KernelTable<T>*>(tables_);
  }

protected:
  std::tuple<KernelTable<float>*, KernelTable<bf16>*, KernelTable<double>*> tables_;
};

/// backend/devices.hpp opens these.
using Device = std::shared_ptr<Backend>;

/// A block of a device's memory.
class Storage {
public:
  Storage(Device device, std::size_t bytes) : device_(std::move(device)), data_(device_->allocate(bytes)) {}
  /// Borrows memory that the caller keeps alive.
  Storage(Device device, void* data) : device_(std::move(device)), data_(data), owned_(false) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    if (owned_) device_->release(data_);
  }

  const Device& device() const { return device_; }
  void* data() const { return data_; }

private:
  Device device_;
  void* data_;
  bool owned_ = true;
};

}  // namespace forgery
