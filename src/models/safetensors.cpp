#include <forgery/models/safetensors.hpp>

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <forgery/core/error.hpp>
#include <forgery/core/files.hpp>
#include <nlohmann/json.hpp>

namespace forgery {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::array<std::string_view, 5> type_names{"F16", "BF16", "F32", "F64", "I64"};
constexpr std::array<std::size_t, 5> type_sizes{2, 2, 4, 8, 8};
constexpr std::uint64_t max_header_bytes = 16 << 20;

std::size_t size_of(StoredType type) { return type_sizes[static_cast<int>(type)]; }

template <class Visit>
void with_stored_type(StoredType type, Visit&& visit) {
  switch (type) {
    case StoredType::f16:
      return visit(Eigen::half());
    case StoredType::bf16:
      return visit(bf16());
    case StoredType::f32:
      return visit(0.0F);
    case StoredType::f64:
      return visit(0.0);
    case StoredType::i64:
      return visit(std::int64_t{0});
  }
}

TensorFile::Entry parse_entry(const std::string& name, const nlohmann::json& fields, std::string_view data) {
  const auto type_name = fields.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(type_names, type_name);
  require(type != type_names.end(), name, " has the unsupported type ", type_name);
  const auto [first, end] = fields.at("data_offsets").get<std::array<std::uint64_t, 2>>();
  require(first <= end && end <= data.size(), "it is cut short: ", name, " lies past its end");
  TensorFile::Entry entry{static_cast<StoredType>(type - type_names.begin()), fields.at("shape"),
                          data.substr(first, end - first)};
  auto bytes = static_cast<double>(size_of(entry.type));
  for (const Index size : entry.shape) bytes *= size < 0 ? NAN : static_cast<double>(size);
  require(bytes == static_cast<double>(entry.bytes.size()), "the shape of ", name, " does not match its bytes");
  return entry;
}

}  // namespace

TensorFile::TensorFile(const std::filesystem::path& path)
    : name_(path.string()), owned_(std::make_shared<std::string>(read_file(path))), bytes_(*owned_) {
  parse();
}

TensorFile::TensorFile(std::string name, std::string_view bytes) : name_(std::move(name)), bytes_(bytes) { parse(); }

void TensorFile::parse() try {
  std::uint64_t length = 0;
  require(bytes_.size() > sizeof length && bytes_[sizeof length] == '{', "it does not start as one");
  std::memcpy(&length, bytes_.data(), sizeof length);
  require(length <= std::min<std::uint64_t>(bytes_.size() - sizeof length, max_header_bytes),
          "its header is cut short");
  const auto shallow = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
    require(depth <= 3, "its header is nested too deeply");
    return true;
  };
  const auto header = nlohmann::json::parse(bytes_.substr(sizeof length, length), shallow);
  const std::string_view data = bytes_.substr(sizeof length + length);
  std::size_t total = 0;
  for (const auto& [name, fields] : header.items()) {
    if (name == "__metadata__") {
      metadata_ = fields.get<Metadata>();
    } else {
      total += entries_.emplace(name, parse_entry(name, fields, data)).first->second.bytes.size();
    }
  }
  // Otherwise a small file could name the same bytes many times, and unpack to any size.
  require(total <= data.size(), "its tensors overlap");
} catch (const std::exception& problem) {
  fail(ErrorCode::bad_model, name_, ": not a whole safetensors file: ", problem.what());
}

const TensorFile::Entry& TensorFile::entry(const std::string& tensor, const std::vector<Index>& shape) const {
  const auto found = entries_.find(tensor);
  if (found == entries_.end()) fail(ErrorCode::bad_model, name_, ": the tensor ", tensor, " is missing");
  if (found->second.shape != shape) {
    fail(ErrorCode::bad_model, name_, ": ", tensor, " has the shape ", nlohmann::json(found->second.shape), ", not ",
         nlohmann::json(shape));
  }
  return found->second;
}

template <class R>
std::vector<R> TensorFile::values(const std::string& tensor, const std::vector<Index>& shape) const {
  const Entry& found = entry(tensor, shape);
  std::vector<R> values(found.bytes.size() / size_of(found.type));
  with_stored_type(found.type, [&](auto stored) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(static_cast<void*>(&stored), found.bytes.data() + i * sizeof stored, sizeof stored);
      values[i] = static_cast<R>(stored);
    }
  });
  if (std::ranges::count_if(values, [](R value) { return !std::isfinite(value); }) > 0) {
    fail(ErrorCode::bad_model, name_, ": ", tensor, " holds values that are not finite");
  }
  return values;
}

template <class R>
void TensorFileWriter::add(const std::string& tensor, const std::vector<Index>& shape, std::span<const R> values,
                           StoredType type) {
  std::string bytes(values.size() * size_of(type), '\0');
  with_stored_type(type, [&](auto stored) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) stored = static_cast<decltype(stored)>(values[i]);
      if (!std::isfinite(values[i]) || !std::isfinite(static_cast<R>(stored))) {
        fail(ErrorCode::diverged, tensor, " holds ", values[i], ", which cannot be stored");
      }
      std::memcpy(bytes.data() + i * sizeof stored, &stored, sizeof stored);
    }
  });
  // Wider types come first, which keeps every tensor aligned.
  const auto place = std::ranges::find_if(entries_, [&](const Entry& e) { return size_of(e.type) < size_of(type); });
  entries_.insert(place, {tensor, type, shape, std::move(bytes)});
}

std::string TensorFileWriter::bytes() const {
  auto header = nlohmann::json::object();
  if (!metadata.empty()) header["__metadata__"] = metadata;
  std::size_t offset = 0;
  for (const Entry& entry : entries_) {
    header[entry.name] = {{"dtype", type_names[static_cast<int>(entry.type)]},
                          {"shape", entry.shape},
                          {"data_offsets", {offset, offset + entry.bytes.size()}}};
    offset += entry.bytes.size();
  }
  std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{text.size()});
  std::string file(length.begin(), length.end());
  file.reserve(file.size() + text.size() + offset);
  file += text;
  for (const Entry& entry : entries_) file += entry.bytes;
  return file;
}

template std::vector<float> TensorFile::values(const std::string&, const std::vector<Index>&) const;
template std::vector<double> TensorFile::values(const std::string&, const std::vector<Index>&) const;
template void TensorFileWriter::add(const std::string&, const std::vector<Index>&, std::span<const float>, StoredType);
template void TensorFileWriter::add(const std::string&, const std::vector<Index>&, std::span<const double>, StoredType);

}  // namespace forgery
