#include "harness/input/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>

#include "harness/input/input_error.hpp"
#include "reports/plain_text.hpp"

namespace opconform {
namespace {

bool is_plain(unsigned char c) {
  return std::isalnum(c) != 0 || (c != 0 && std::strchr("_-./:,=+@%", c) != nullptr);
}

/// A shell word in printable ASCII, since reports and terminals would alter any other bytes.
std::string spelt_out(std::string_view text) {
  // Command substitution drops final line breaks. IFS starts as space, tab and line break.
  std::string line_breaks;
  for (; text.ends_with('\n'); text.remove_suffix(1)) line_breaks += "${IFS#??}";
  std::string format;
  for (const unsigned char c : text) {
    const bool stays = is_plain(c) && c != '%' && (c != '-' || !format.empty());
    format += stays ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return fmt::format(R"sh("$(printf '{}'){}")sh", format, line_breaks);
}

}  // namespace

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
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  if (single_line(text) != text) return spelt_out(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

DType parse_dtype(std::string_view text) {
  static const std::map<DType, std::string_view> kSpellings{
      {DType::boolean, "boolean bool_"},
      {DType::int8, "i8 s8 int8_t"},
      {DType::uint8, "u8 uint8_t"},
      {DType::int16, "i16 s16 int16_t short"},
      {DType::int32, "i32 s32 int32_t int"},
      {DType::int64, "i64 s64 int64_t long np.int numpy.int"},
      {DType::float8_e4m3fn, "e4m3 e4m3fn fp8_e4m3 fp8_e4m3fn fp8e4m3 f8e4m3fn f8_e4m3"},
      {DType::float8_e5m2, "e5m2 fp8_e5m2 fp8e5m2 f8e5m2 f8_e5m2"},
      {DType::float16, "fp16 f16 half"},
      {DType::bfloat16, "bf16 bfloat"},
      {DType::float32, "fp32 f32 float single"},
      {DType::float64, "fp64 f64 double np.float numpy.float"}};
  constexpr std::array<std::string_view, 10> kLibraries{
      "", "torch.", "np.", "numpy.", "jnp.", "jax.numpy.", "tf.", "paddle.", "mx.", "ml_dtypes."};
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (const auto dtype = dtype_named(lower)) return *dtype;
  // The whole spelling comes first, since NumPy's float is not PyTorch's.
  for (const std::string_view library : kLibraries) {
    if (!lower.starts_with(library)) continue;
    const std::string bare = lower.substr(library.size());
    for (const auto& [dtype, spellings] : kSpellings) {
      if (bare == name_of(dtype) || std::ranges::count(split(spellings, ' '), bare) != 0)
        return dtype;
    }
  }
  std::vector<std::string> names;
  names.reserve(kAllDTypes.size());
  for (const DType dtype : kAllDTypes) names.emplace_back(name_of(dtype));
  throw InputError(unknown_name("dtype", text, names));
}

std::string read_file(const std::filesystem::path& path, size_t most_mebibytes) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", single_line(path.string()), cause));
  };
  if (std::filesystem::is_directory(path)) throw refusal("is a folder, not a file");
  if (std::filesystem::is_character_file(path) || std::filesystem::is_block_file(path))
    throw refusal("is a device, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw refusal(std::strerror(errno));
  const uintmax_t size =
      std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
  try {
    std::string contents;
    std::array<char, 1 << 16> block;
    while (std::max<uintmax_t>(size, contents.size()) <= most_mebibytes << 20) {
      if (file.bad()) throw refusal("cannot be read to its end");
      if (!file) return contents;
      if (contents.empty()) contents.reserve(size);
      file.read(block.data(), block.size());
      contents.append(block.data(), file.gcount());
    }
  } catch (const std::bad_alloc&) {
    throw refusal("does not fit in memory");
  }
  throw refusal(fmt::format("is larger than the limit of {} MiB", most_mebibytes));
}

}  // namespace opconform
