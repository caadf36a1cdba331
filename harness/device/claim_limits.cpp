#include "harness/device/claim_limits.hpp"

#include <fmt/format.h>

namespace opconform {
namespace {

/// A claim whose least extent is above this leaves out every size that is cheap enough to test.
constexpr int64_t kLargestOrdinaryExtent = 4096;

void add_range(std::string_view what, int64_t least, int64_t most,
               std::vector<std::string>& parts) {
  if (least > 0 && least == most) {
    parts.push_back(fmt::format("{} {}", what, least));
  } else if (least > 0 && most > 0) {
    parts.push_back(fmt::format("{} from {} to {}", what, least, most));
  } else if (least > 0 || most > 0) {
    parts.push_back(
        fmt::format("{} at {} {}", what, most > 0 ? "most" : "least", std::max(least, most)));
  }
}

/// Whether these values are all the dtypes that any claim gets, and perhaps some that it must name.
bool only_asks_for_more(const AttributeSpec& attribute, const std::vector<std::string>& values) {
  return attribute.type == AttributeType::dtype && attribute.values.empty() &&
         std::ranges::all_of(kAllDTypes, [&](DType dtype) {
           return !is_common(dtype) || std::ranges::count(values, name_of(dtype)) != 0;
         });
}

}  // namespace

std::string limits_text(const Claim& claim, const Subject& subject) {
  const wire::Claim& given = claim.given();
  std::vector<std::string> parts;
  add_range("rank", given.min_rank, given.max_rank, parts);
  add_range("extents", given.min_extent, given.max_extent, parts);
  if (given.last_extent_multiple > 1)
    parts.push_back(fmt::format("last extent a multiple of {}", given.last_extent_multiple));
  for (const auto& [input, dtypes] : claim.operand_dtypes()) {
    std::vector<std::string_view> names;
    for (const DType dtype : dtypes) names.push_back(name_of(dtype));
    const auto is_left_out = [&named = dtypes](DType dtype) {
      return std::ranges::count(named, dtype) == 0;
    };
    const InputSpec& declared = *std::ranges::find(subject.spec->inputs, input, &InputSpec::name);
    if (!names.empty() && std::ranges::any_of(declared.dtypes_in(subject.dtype), is_left_out))
      parts.push_back(fmt::format("{} in {}", input, fmt::join(names, ",")));
  }
  for (const auto& [attribute, values] : claim.attribute_values()) {
    if (!only_asks_for_more(*subject.spec->attribute(attribute), values))
      parts.push_back(fmt::format("{}={}", attribute, fmt::join(values, ",")));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

bool allows_ordinary_sizes(const Claim& claim) {
  const wire::Claim& given = claim.given();
  return (given.max_extent == 0 || given.max_extent >= kOrdinaryExtent) &&
         std::max(given.min_extent, given.last_extent_multiple) <= kLargestOrdinaryExtent;
}

Claim without_limits(const Claim& claim, const Spec& spec) {
  const wire::Claim& given = claim.given();
  wire::Claim open{.op = given.op,
                   .dtypes = given.dtypes,
                   .directions = given.directions,
                   .modes = given.modes,
                   .features = given.features};
  for (const DType dtype : claim.result_dtypes()) {
    open.operand_dtypes += open.operand_dtypes.empty() ? spec.outputs.front() + "=" : ",";
    open.operand_dtypes += name_of(dtype);
  }
  return {spec, open, claim.index(), {}};
}

}  // namespace opconform
