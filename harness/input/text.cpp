#include "harness/input/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>

#include "harness/input/input_error.hpp"

namespace opconform {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::pair<std::string, std::string> split_once(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {std::string(text), ""};
  return {std::string(text.substr(0, at)), std::string(text.substr(at + 1))};
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || (c != 0 && std::strchr("_-./:,=+@%", c) != nullptr);
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

DType parse_dtype(std::string_view text) {
  static const std::map<std::string, DType> spellings{
      {"fp16", DType::float16},  {"f16", DType::float16},  {"half", DType::float16},
      {"bf16", DType::bfloat16}, {"fp32", DType::float32}, {"f32", DType::float32},
      {"fp64", DType::float64},  {"f64", DType::float64},  {"double", DType::float64},
      {"i8", DType::int8},       {"u8", DType::uint8},     {"i16", DType::int16},
      {"i32", DType::int32},     {"i64", DType::int64}};
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (const auto dtype = dtype_named(lower)) return *dtype;
  if (const auto found = spellings.find(lower); found != spellings.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(kAllDTypes.size());
  for (const DType dtype : kAllDTypes) names.emplace_back(name_of(dtype));
  throw InputError(unknown_name("dtype", text, names));
}

std::string read_file(const std::filesystem::path& path, size_t most_mebibytes) {
  if (std::filesystem::is_directory(path))
    throw InputError(path.string() + ": is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  const uintmax_t size =
      std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
  std::string contents;
  std::array<char, 1 << 16> block;
  while (std::max<uintmax_t>(size, contents.size()) <= most_mebibytes << 20) {
    if (!file) return contents;
    file.read(block.data(), block.size());
    contents.append(block.data(), file.gcount());
  }
  throw InputError(
      fmt::format("{}: is larger than the limit of {} MiB", path.string(), most_mebibytes));
}

}  // namespace opconform
