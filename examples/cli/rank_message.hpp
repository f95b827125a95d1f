#pragma once

#include <cstring>
#include <forgery/detection.hpp>

namespace forgery::cli {

/// Values on their way to another rank, which runs the same program and takes them out in the same order.
class RankMessage {
public:
  RankMessage() = default;
  explicit RankMessage(std::string received) : bytes_(std::move(received)), reading_(true) {}

  /// Appends the values to a new message, or fills them from a received one.
  template <class... Values>
  RankMessage& carry(Values&... values) {
    (carry_one(values), ...);
    return *this;
  }

  const std::string& bytes() const { return bytes_; }

private:
  void carry_bytes(void* data, std::size_t size) {
    if (size == 0) return;
    if (!reading_) {
      bytes_.append(static_cast<const char*>(data), size);
      return;
    }
    require(size <= bytes_.size() - place_, "the ranks must all run the same build of forgery");
    std::memcpy(data, &bytes_[place_], size);
    place_ += size;
  }

  template <class Value>
  void carry_one(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      carry_bytes(&value, sizeof value);
    } else {  // a string or a vector
      std::size_t count = value.size();
      carry(count);
      value.resize(count);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
        carry_bytes(value.data(), count * sizeof(typename Value::value_type));
      } else {
        for (auto& element : value) carry(element);
      }
    }
  }

  void carry_one(ProbabilityMap& map) {
    int width = map.width(), height = map.height();
    carry(width, height);
    if (reading_) map = ProbabilityMap(width, height);
    carry_bytes(map.samples().data(), map.samples().size_bytes());
  }

  // These name every member, so that a new one cannot be forgotten here.
  void carry_one(Label& label) {
    auto& [name, probability] = label;
    carry(name, probability);
  }

  void carry_one(Detection& found) {
    auto& [score, verdict, forged_fraction, regions, copies, labels, features, map, edges] = found;
    carry(score, verdict, forged_fraction, regions, copies, labels, features, map, edges);
  }

  std::string bytes_;
  std::size_t place_ = 0;
  bool reading_ = false;
};

}  // namespace forgery::cli
