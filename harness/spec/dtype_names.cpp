#include "harness/spec/dtype_names.hpp"

#include "harness/spec/names.hpp"
#include "text/strings.hpp"

namespace opconform {

std::vector<std::string> dtype_names() { return names_of(kDTypeTable); }

DType parse_dtype(std::string_view text) {
  constexpr std::array<std::string_view, 10> kLibraries{
      "", "torch.", "np.", "numpy.", "jnp.", "jax.numpy.", "tf.", "paddle.", "mx.", "ml_dtypes."};
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (const auto dtype = dtype_named(lower)) return *dtype;
  // The whole spelling comes first, since NumPy's float is not PyTorch's.
  for (const std::string_view library : kLibraries) {
    if (!lower.starts_with(library)) continue;
    const std::string bare = lower.substr(library.size());
    for (const DTypeRow& row : kDTypeTable) {
      if (bare == row.name || std::ranges::count(split(row.spellings, ' '), bare) != 0)
        return row.dtype;
    }
  }
  throw InputError(unknown_name("dtype", text, dtype_names()));
}

DType read_dtype(const JsonNode& node) {
  return node.located([name = node.text()] { return parse_dtype(name); });
}

}  // namespace opconform
