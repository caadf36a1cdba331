#include "harness/files/safetensors.hpp"

#include <fmt/format.h>

#include <istream>

#include "harness/spec/dtype_names.hpp"

namespace opconform {
namespace {

/// The format's own limit is a little lower.
constexpr size_t kMostHeaderMebibytes = 100;

JsonNode read_safetensors_header(std::istream& in) {
  uint64_t length = 0;
  in.read(reinterpret_cast<char*>(&length), sizeof length);
  if (!in || length > kMostHeaderMebibytes << 20) throw InputError("not a safetensors file");
  std::string text(length, '\0');
  if (!in.read(text.data(), std::ssize(text))) throw InputError("the file ends inside its header");
  return JsonNode::parse(text, "the header", kMostHeaderMebibytes);
}

/// The file has elements of under a byte end to end, least significant bits first.
Bytes one_element_a_byte(const TensorType& type, Bytes packed) {
  Bytes elements(element_count(type.shape));
  packed.push_back(0);
  for (size_t i = 0, bit = 0; i < elements.size(); ++i, bit += bits_of(type.dtype))
    elements[i] = static_cast<uint8_t>((packed[bit / 8] | packed[bit / 8 + 1] << 8) >> (bit % 8));
  clear_spare_bits(type.dtype, elements);
  return elements;
}

std::vector<std::string> names_in_header(const JsonNode& header) {
  std::vector<std::string> names;
  for (const auto& entry : header.members()) {
    if (entry.first != "__metadata__") names.push_back(entry.first);
  }
  return names;
}

}  // namespace

std::vector<std::string> read_safetensors_names(std::istream& in) {
  return names_in_header(read_safetensors_header(in));
}

StoredTensor read_safetensors(std::istream& in, const TensorChoice& choose) {
  const JsonNode header = read_safetensors_header(in);
  const std::vector<std::string> names = names_in_header(header);
  const JsonNode entry = header.at(names[choose(names)]);

  const TensorType type{read_dtype(entry.at("dtype")), entry.at("shape").integers()};
  const int64_t bytes = (readable_bytes(type) * std::min(bits_of(type.dtype), 8) + 7) / 8;
  const JsonNode offsets = entry.at("data_offsets");
  const Shape span = offsets.integers();
  if (span.size() != 2 || span[0] < 0 || span[1] < span[0] || span[1] - span[0] != bytes)
    offsets.fail(fmt::format("expected the start and end of {} bytes", bytes));
  const std::streamoff start = in.tellg();
  if (in.seekg(0, std::ios::end).tellg() - start < span[1])
    throw InputError("the file ends before the tensor does");
  StoredTensor tensor{type, Bytes(bytes)};
  if (!in.seekg(start + span[0]).read(reinterpret_cast<char*>(tensor.bytes.data()), bytes))
    throw InputError("the tensor cannot be read");
  if (is_packed(type.dtype)) tensor.bytes = one_element_a_byte(type, std::move(tensor.bytes));
  make_bools_canonical(tensor);
  return tensor;
}

}  // namespace opconform
