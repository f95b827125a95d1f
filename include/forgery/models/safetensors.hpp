#pragma once

#include <filesystem>
#include <forgery/core/scalar.hpp>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace forgery {

enum class StoredType { f16, bf16, f32, f64, i64 };

using Metadata = std::map<std::string, std::string>;

/// A safetensors file. It is untrusted: every offset and shape is checked on opening, and problems are
/// ErrorCode::bad_model with the file's name.
class TensorFile {
public:
  struct Entry {
    StoredType type;
    std::vector<Index> shape;
    std::string_view bytes;
  };

  explicit TensorFile(const std::filesystem::path& path);
  /// Reads `bytes` in place, so they must outlive this.
  TensorFile(std::string name, std::string_view bytes);

  const std::string& name() const { return name_; }
  std::string_view bytes() const { return bytes_; }
  const Metadata& metadata() const { return metadata_; }
  const std::map<std::string, Entry>& entries() const { return entries_; }

  /// The entry, which must exist with exactly this shape.
  const Entry& entry(const std::string& tensor, const std::vector<Index>& shape) const;
  /// Its values as float or double, all of which must be finite.
  template <class R>
  std::vector<R> values(const std::string& tensor, const std::vector<Index>& shape) const;

private:
  void parse();

  std::string name_;
  std::shared_ptr<const std::string> owned_;
  std::string_view bytes_;
  Metadata metadata_;
  std::map<std::string, Entry> entries_;
};

class TensorFileWriter {
public:
  /// R is float or double. Values that do not fit `type` are refused.
  template <class R>
  void add(const std::string& tensor, const std::vector<Index>& shape, std::span<const R> values, StoredType type);

  std::string bytes() const;

  Metadata metadata;

private:
  struct Entry {
    std::string name;
    StoredType type;
    std::vector<Index> shape;
    std::string bytes;
  };
  std::vector<Entry> entries_;
};

}  // namespace forgery
