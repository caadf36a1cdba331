#include "harness/judge/failure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/judge/region.hpp"
#include "harness/spec/literal_reader.hpp"
#include "text/glob.hpp"

namespace opconform {
namespace {

bool is_element(const Discrepancy* discrepancy) { return discrepancy->place.has_value(); }

/// The input's values at the wrong elements, unless several of them went into one.
std::optional<ValueRanges> values_behind(const DiscrepancyGroup& group, const DecodedCall& decoded,
                                         const Tensor& input) {
  ValueRanges values;
  std::optional<size_t> result;
  IndexMap sources;
  for (const Discrepancy* discrepancy : group) {
    if (result != discrepancy->place->result) {
      result = discrepancy->place->result;
      const Shape& shape = decoded.actual[*result].shape;
      if (broadcast(input.shape, shape) != shape) return std::nullopt;
      sources = broadcast_positions(input.shape, shape);
    }
    const Literal x = literal_at(input, sources[discrepancy->place->position]);
    values.add(x, x);
  }
  return values;
}

/// The input's values that are not finite, if one of them reaches each wrong element.
std::optional<ValueRanges> specials_behind(const DiscrepancyGroup& group,
                                           const DecodedCall& decoded, size_t input) {
  ValueRanges values;
  std::vector<Interval> intervals;
  const std::vector<Ball>& elements = decoded.prepared.call.input(input).reals;
  for (const double special : {kNaN, kInfinity, -kInfinity}) {
    const auto is_it = [&](Ball x) {
      return std::isnan(special) ? std::isnan(x.value) : x.value == special;
    };
    if (std::ranges::none_of(elements, is_it)) continue;
    values.add(special, special);
    intervals.emplace_back(special, special);
  }
  if (intervals.empty()) return std::nullopt;
  const Region region({{decoded.subject.spec->input_at(input).name, intervals}}, decoded.subject,
                      decoded.prepared);
  const auto is_reached = [&](const Discrepancy* discrepancy) {
    return region.contains(*discrepancy);
  };
  return std::ranges::all_of(group, is_reached) ? std::optional(values) : std::nullopt;
}

/// The message's first line, with a star for each number, since those change from case to case.
std::string glob_for_message(const std::string& message) {
  constexpr size_t kLongest = 120;
  const std::string line = message.substr(0, std::min(message.find('\n'), kLongest));
  std::string glob;
  for (size_t at = 0; at < line.size();) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(line[at])) != 0;
    const bool is_plain = line[at] >= ' ' && line[at] <= '~';
    if (is_plain && !is_number) {
      glob += glob_for(line.substr(at++, 1));
      continue;
    }
    // Lists of numbers, such as shapes, differ in length too.
    at = is_number ? line.find_first_not_of("0123456789abcdefx.,+- ", at) : at + 1;
    if (!glob.ends_with('*') || glob.ends_with("\\*")) glob += '*';
  }
  return line.size() < message.size() ? glob + "*" : glob;
}

/// A glob for the discrepancy's message. It is just "*" if the message says no more than the kind
/// and the error do.
std::string message_glob(const Discrepancy& discrepancy, const DecodedCall& decoded) {
  if (discrepancy.kind == Kind::special_value) {
    const double got =
        decoded.actual[discrepancy.place->result].number(discrepancy.place->position);
    if (std::isnan(got)) return "* got nan,*";
    if (got == 0 || std::isinf(got)) return fmt::format("* got {},*", got);
  }
  const bool has_own_message =
      discrepancy.kind == Kind::crash || discrepancy.kind == Kind::device_error;
  return has_own_message ? glob_for_message(discrepancy.text) : "*";
}

}  // namespace

std::string message_of(const DiscrepancyGroup& group, const DecodedCall& decoded) {
  const int64_t elements = std::ranges::count_if(group, is_element);
  return describe(*group.front(), decoded) +
         (elements > 1 ? fmt::format(" (and {}{} more)",
                                     decoded.prepared.repetition ? "at least " : "", elements - 1)
                       : "");
}

ErrorMap map_of(const DiscrepancyGroup& group, const DecodedCall& decoded) {
  const auto first = std::ranges::find_if(group, is_element);
  if (first == group.end()) return {};
  const size_t result = (*first)->place->result;
  IndexMap positions;
  for (const Discrepancy* discrepancy : group) {
    if (is_element(discrepancy) && discrepancy->place->result == result)
      positions.push_back(decoded.whole_element(*discrepancy->place));
  }
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  const Shape& shape = decoded.whole_shape(result);
  return {"", result_name(decoded.subject, result), shape, ErrorMap::draw(shape, positions)};
}

Footprint footprint_of(const DiscrepancyGroup& group, size_t call, const DecodedCall& decoded,
                       const ErrorMeter& meter) {
  Footprint footprint{.implementations = {decoded.outcome.implementation},
                      .calls = {static_cast<int64_t>(call)}};
  footprint.wrong_elements = std::ranges::count_if(group, is_element);
  for (const Tensor& result : decoded.actual)
    footprint.elements += std::ssize(result.reals) + std::ssize(result.integers);
  for (const Discrepancy* discrepancy : group) {
    footprint.messages.insert(message_glob(*discrepancy, decoded));
    if (ErrorMeter::can_measure(*discrepancy))
      footprint.error.add(meter.size_at(*discrepancy->place));
  }
  const Spec& spec = *decoded.subject.spec;
  const Call& data = decoded.prepared.call;
  const bool is_one_to_one = spec.op->elementwise && !involves_complex(decoded.subject) &&
                             std::ranges::all_of(group, is_element);
  for (size_t input = 0; input < data.inputs.size(); ++input) {
    if (!data.has(input)) continue;
    if (auto values = is_one_to_one ? values_behind(group, decoded, data.input(input))
                                    : specials_behind(group, decoded, input))
      footprint.where[spec.input_at(input).name].add(*values);
  }
  return footprint;
}

}  // namespace opconform
