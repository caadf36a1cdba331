#include "harness/spec/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reference/shape.hpp"
#include "text/plain_text.hpp"

namespace opconform {

std::string checked_name(std::string name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, allowed)) {
    throw InputError(
        fmt::format(R"("{}" is not a name: use letters, digits and underscores)", excerpt(name)));
  }
  return name;
}

std::string read_name(const JsonNode& node) {
  const std::string name = node.text();
  return node.located([&] { return checked_name(name); });
}

std::string read_operand_name(const JsonNode& node) {
  constexpr std::array<std::string_view, 14> kReserved{
      "again", "attributes", "broadcast", "case",     "dtypes", "expect", "extents",
      "grad",  "invalid",    "name",      "nonempty", "out",    "then",   "wanted"};
  std::string name = read_name(node);
  if (std::ranges::count(kReserved, name) != 0)
    node.fail(fmt::format(R"(the name "{}" is reserved)", name));
  return name;
}

void check_shape_limits(const Shape& shape, int64_t most) {
  if (std::ssize(shape) > kMaxRank)
    throw InputError(fmt::format("rank {} is above the limit of {}", shape.size(), kMaxRank));
  double count = 1;
  for (const int64_t extent : shape) {
    if (extent < 0)
      throw InputError(fmt::format("shape {} has a negative extent", describe(shape)));
    count *= static_cast<double>(std::max<int64_t>(extent, 1));
  }
  if (count > static_cast<double>(most))
    throw InputError(
        fmt::format("shape {} is above the limit of {} elements", describe(shape), most));
}

}  // namespace opconform
