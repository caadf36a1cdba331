#include "harness/device/reply.hpp"

#include <fmt/format.h>

#include "harness/data/prepared.hpp"
#include "harness/device/request.hpp"

namespace opconform {
namespace {

std::string tensor_name(const Subject& subject, const wire::Damage& damage) {
  const Subject forward{subject.spec, subject.dtype, Direction::forward};
  switch (damage.role) {
    case wire::Role::input:
      return subject.spec->input_name(damage.index);
    case wire::Role::output:
      return "the forward " + result_name(forward, damage.index);
    case wire::Role::cotangent:
      return "the cotangent of " + result_name(forward, damage.index);
    case wire::Role::result:
      return result_name(subject, damage.index);
    case wire::Role::intermediate:
      return fmt::format("the result of call {} in the graph", damage.index + 1);
    default:
      return "scratch memory";
  }
}

std::string describe(const Subject& subject, const wire::Damage& damage) {
  const std::string name = tensor_name(subject, damage);
  if (damage.in_elements)
    return fmt::format("{} is read-only, but changed at byte {}", name, damage.byte);
  if (damage.byte < 0)
    return fmt::format("memory changed {} bytes before the start of {}", -damage.byte, name);
  if (damage.byte < damage.tensor_bytes)
    return fmt::format("a gap between the elements of {} changed, at byte {}", name, damage.byte);
  return fmt::format("memory changed past the end of {}, at byte {} of {}", name, damage.byte,
                     damage.tensor_bytes);
}

/// As in "float128", or for a code that is no dtype, "dtype 0x7".
std::string name_of_other(oc_dtype dtype) {
  // By DLPack's type code.
  constexpr std::array<std::string_view, 6> kFamilies{"int",    "uint",   "float",
                                                      "handle", "bfloat", "complex"};
  const bool has_name = OC_DTYPE_CODE(dtype) < kFamilies.size() && dtype >> 16 == 1;
  return has_name ? fmt::format("{}{}", kFamilies[OC_DTYPE_CODE(dtype)], OC_DTYPE_BITS(dtype))
                  : fmt::format("dtype {:#x}", dtype);
}

ReportedType reported_type(wire::Type type) {
  static_assert(kDataDependent == OC_DYNAMIC);
  const auto* found = std::ranges::find(kAllDTypes, type.dtype, abi_dtype);
  if (found == kAllDTypes.end())
    return {std::nullopt, name_of_other(type.dtype), std::move(type.shape)};
  return {*found, "", std::move(type.shape)};
}

CallStatus call_status(oc_status status) {
  switch (status) {
    case OC_OK:
      return CallStatus::ok;
    case OC_INVALID:
      return CallStatus::invalid;
    case OC_UNSUPPORTED:
      return CallStatus::unsupported;
    case OC_ERROR:
      return CallStatus::error;
    default:
      return CallStatus::broken;
  }
}

}  // namespace

CallOutcome outcome_of(const Subject& subject, wire::Reply reply) {
  CallOutcome outcome{call_status(reply.status), std::move(reply.message),
                      std::move(reply.implementation)};
  if (outcome.message.empty() && reply.status != OC_OK && reply.status != OC_UNSUPPORTED)
    outcome.message = fmt::format("status {}, with no message", reply.status);
  for (auto& result : reply.results) {
    auto& returned = outcome.results.emplace_back();
    if (result) returned = {reported_type(std::move(result->type)), std::move(result->data)};
  }
  for (auto& type : reply.compiled)
    outcome.compiled.push_back(type ? std::optional(reported_type(std::move(*type)))
                                    : std::nullopt);
  for (const wire::Damage& damage : reply.damage)
    outcome.damage.push_back({damage.in_elements, describe(subject, damage)});
  return outcome;
}

}  // namespace opconform
