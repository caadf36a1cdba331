#include "harness/files/npy.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "harness/files/memory.hpp"
#include "harness/spec/names.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;
constexpr size_t kLongestHeader = 1 << 16;
/// NumPy puts one space before the brace. Any reader skips the others, and they mark a file as
/// ours.
constexpr std::string_view kEndOfOwnHeader = "),   }";

/// NumPy's kind and width, as in "f4".
std::string type_code(DType dtype) {
  return row_of(dtype).numpy_kind + std::to_string(bytes_of(dtype));
}

std::optional<DType> stated_dtype(const std::string& code, const std::vector<DType>& stated) {
  std::optional<DType> found;
  for (const DType dtype : stated) {
    const std::string width = std::to_string(bytes_of(dtype));
    const bool holds_bits = code == "V" + width || code == "i" + width || code == "u" + width;
    if (!is_saved_as_bits(dtype) || !holds_bits) continue;
    if (found && *found != dtype)
      throw InputError(
          fmt::format("could hold {} or {}; give --dtype only one of them, or say which input has "
                      "which, as in --dtype NAME={}",
                      name_of(*found), name_of(dtype), name_of(dtype)));
    found = dtype;
  }
  return found;
}

DType dtype_of_code(const std::string& code, std::optional<DType> raw_dtype,
                    const std::vector<DType>& stated) {
  // ml_dtypes gives float8_e5m2 the kind of a float.
  if (code == "f1") return DType::float8_e5m2;
  if (const auto dtype = stated_dtype(code, stated)) return *dtype;
  if (code == "V1" || code == "V2") {
    if (raw_dtype && type_code(*raw_dtype) == code) return *raw_dtype;
    throw InputError(fmt::format(
        "holds raw {}-byte elements; say what they are with --dtype {}", code[1],
        code == "V2" ? "bfloat16" : "float8_e4m3fn, or another dtype of a byte or less"));
  }

  for (const DType dtype : kAllDTypes) {
    if (type_code(dtype) == code) return dtype;
  }
  throw InputError(fmt::format(R"(NumPy type "{}" is not one of opconform's dtypes)", code));
}

/// The text of one value in the header, a Python dict, without its quotes or brackets.
std::string header_value(std::string header, const std::string& key) {
  std::ranges::replace(header, '"', '\'');
  std::erase(header, ' ');
  const size_t found = header.find("'" + key + "':");
  const size_t start = found + key.size() + 3;
  if (found == std::string::npos || start >= header.size())
    throw InputError("the header has no " + key);
  if (header[start] == '\'') return split_once(header.substr(start + 1), '\'').first;
  if (header[start] == '(') return split_once(header.substr(start + 1), ')').first;
  return header.substr(start, header.find_first_of(",}", start) - start);
}

Shape header_shape(const std::string& header) {
  Shape shape;
  for (const std::string& piece : split(header_value(header, "shape"), ',')) {
    const auto extent = parse_number<int64_t>(piece);
    if (!extent || *extent < 0)
      throw InputError(fmt::format(R"(the header has the extent "{}")", piece));
    shape.push_back(*extent);
  }
  return shape;
}

/// Fewer bytes if the file ends first. Memory follows what has arrived, not what was promised.
template <class Buffer = std::string>
Buffer next_bytes(std::istream& in, size_t count) {
  constexpr size_t kBlock = 1 << 20;
  Buffer bytes;
  while (in && bytes.size() < count) {
    const size_t start = bytes.size();
    bytes.resize(std::min(start + kBlock, count));
    in.read(reinterpret_cast<char*>(&bytes[start]),
            static_cast<std::streamsize>(bytes.size() - start));
    bytes.resize(start + in.gcount());
  }
  return bytes;
}

std::string read_header(std::istream& in) {
  const std::string start = next_bytes(in, kMagic.size() + 2);
  if (!start.starts_with(kMagic) || !in) throw InputError("not a .npy file");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3)
    throw InputError(fmt::format(".npy format {} is not supported", version));
  uint32_t length = 0;
  in.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
  if (length > kLongestHeader)
    throw InputError(fmt::format("the header is above the limit of {} bytes", kLongestHeader));
  std::string header = next_bytes(in, length);
  if (!in) throw InputError("the file ends inside its header");
  return header;
}

Bytes in_row_major_order(const TensorType& type, const Bytes& column_major) {
  Shape strides = dense_strides({type.shape.rbegin(), type.shape.rend()});
  std::ranges::reverse(strides);
  const int64_t width = bytes_of(type.dtype);
  Bytes bytes;
  bytes.reserve(column_major.size());
  for (const int64_t position : strided_positions(type.shape, strides))
    std::copy_n(&column_major[position * width], width, std::back_inserter(bytes));
  return bytes;
}

/// An int8 holds a negative int4 with its high bits set. Any other high bits are no part of an
/// element, and most likely a second one.
void keep_low_bits(StoredTensor& tensor) {
  const int bits = bits_of(tensor.dtype);
  for (const uint8_t byte : tensor.bytes) {
    if (byte >> bits == 0 || (tensor.dtype == DType::int4 && byte >= 0xf8)) continue;
    throw InputError(fmt::format(
        "has the byte {:#04x}, which is no {}; save one element a byte, as ml_dtypes does", byte,
        name_of(tensor.dtype)));
  }
  clear_spare_bits(tensor.dtype, tensor.bytes);
}

}  // namespace

int64_t readable_bytes(const TensorType& type) {
  check_shape_limits(type.shape, kMaxElementsOfLarge);
  const int64_t bytes = element_count(type.shape) * bytes_of(type.dtype);
  // A buffer that grows holds its bytes up to three times for a moment.
  if (const auto reason = lacks_memory(3 * static_cast<double>(bytes)))
    throw InputError("is too large: " + *reason);
  return bytes;
}

void make_bools_canonical(StoredTensor& tensor) {
  if (tensor.dtype != DType::boolean) return;
  for (uint8_t& element : tensor.bytes) element = element != 0 ? 1 : 0;
}

StoredTensor parse_npy(std::istream& in, std::optional<DType> raw_dtype,
                       const std::vector<DType>& stated) {
  const std::string header = read_header(in);
  const std::string descr = header_value(header, "descr");
  const TensorType type{
      dtype_of_code(descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0), raw_dtype, stated),
      header_shape(header)};
  const int64_t width = bytes_of(component_type(type.dtype));
  Bytes data = next_bytes<Bytes>(in, readable_bytes(type));
  if (const bool is_cut = !in; is_cut || in.peek() != EOF) {
    throw InputError(fmt::format("{}{} bytes of data do not make a {} array of shape {}",
                                 is_cut ? "" : "more than ", data.size(), name_of(type.dtype),
                                 describe(type.shape)));
  }

  if (header_value(header, "fortran_order") == "True") data = in_row_major_order(type, data);
  for (auto element = data.begin(); descr[0] == '>' && element != data.end(); element += width)
    std::reverse(element, element + width);
  StoredTensor tensor{type, std::move(data)};
  make_bools_canonical(tensor);
  if (is_packed(type.dtype)) keep_low_bits(tensor);
  return tensor;
}

StoredTensor read_npy(const std::filesystem::path& file, std::optional<DType> raw_dtype,
                      const std::vector<DType>& stated) {
  try {
    if (std::filesystem::is_directory(file)) throw InputError("is a folder, not a file");
    std::ifstream in(file, std::ios::binary);
    if (!in) throw InputError(std::strerror(errno));
    return parse_npy(in, raw_dtype, stated);
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

void write_npy(const std::filesystem::path& file, const StoredTensor& tensor) {
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}{}",
                                   bytes_of(tensor.dtype) == 1 ? '|' : '<', type_code(tensor.dtype),
                                   fmt::join(tensor.shape, ", "),
                                   tensor.shape.size() == 1 ? "," : "", kEndOfOwnHeader);
  const size_t before_header = kMagic.size() + 4;
  header.append(kHeaderAlignment - 1 - (before_header + header.size()) % kHeaderAlignment, ' ');
  header += '\n';
  const Bytes& data = tensor.bytes;
  // Remove the file first, so that a hard link to it keeps its contents.
  if (is_regular_file(symlink_status(file))) std::filesystem::remove(file);
  std::ofstream out(file, std::ios::binary);
  out << kMagic << '\1' << '\0' << static_cast<char>(header.size() % 256)
      << static_cast<char>(header.size() / 256) << header;
  out.write(reinterpret_cast<const char*>(data.data()), std::ssize(data));
  out.close();
  if (!out)
    throw InputError(fmt::format("{}: cannot write: {}", file.string(), std::strerror(errno)));
}

bool is_own_npy(std::string_view start) {
  const size_t header = kMagic.size() + 4;
  return start.starts_with(kMagic) && start.size() > header &&
         start.substr(0, start.find('}', header) + 1).ends_with(kEndOfOwnHeader);
}

}  // namespace opconform
