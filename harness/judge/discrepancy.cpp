#include "harness/judge/discrepancy.hpp"

#include <fmt/format.h>

#include "reference/admission.hpp"
#include "reference/complex_tensor.hpp"

namespace opconform {
namespace {

constexpr size_t kManyDiscrepancies = 256;

bool holds_poison(const DecodedCall& decoded, Place place) {
  const StoredTensor& poison = *decoded.prepared.poison[place.result];
  const Bytes& bytes = decoded.outcome.results[place.result]->data;
  const size_t width = bytes_of(component_type(poison.dtype));
  const size_t first = place.position * width;
  return bytes.size() == poison.bytes.size() && bytes[first] == poison.bytes[first] &&
         std::memcmp(&bytes[first], &poison.bytes[first], width) == 0;
}

Kind kind_of_value(const DecodedCall& decoded, const Answer& answer, Place place) {
  const Result& want = answer.results[place.result];
  if (!is_float(want.dtype)) return Kind::value;
  const double wanted = as_stored(want.reals[place.position].value, want.dtype);
  const double got = decoded.actual[place.result].reals[place.position].value;
  const bool only_sign_of_zero = got == 0 && wanted == 0;
  return !std::isfinite(wanted) || !std::isfinite(got) || only_sign_of_zero ? Kind::special_value
                                                                            : Kind::value;
}

Kind kind_of(const DecodedCall& decoded, const Answer& answer, Place place) {
  return holds_poison(decoded, place) ? Kind::unwritten : kind_of_value(decoded, answer, place);
}

/// Among many wrong values of a narrow dtype, a few equal the poison by chance.
void count_stray_poison_as_written(const DecodedCall& decoded, std::span<Discrepancy> wrong) {
  if (2 * std::ranges::count(wrong, Kind::unwritten, &Discrepancy::kind) > std::ssize(wrong))
    return;
  for (Discrepancy& discrepancy : wrong)
    discrepancy.kind = kind_if_written(discrepancy, decoded).value_or(discrepancy.kind);
}

void compare_types(const DecodedCall& decoded, const Answer& answer, Discrepancies& found) {
  const auto& poison = decoded.prepared.poison;
  const auto& results = decoded.outcome.results;
  for (size_t i = 0; i < std::max(poison.size(), results.size()); ++i) {
    const bool expected = i < poison.size() && poison[i];
    const bool returned = i < results.size() && results[i];
    if (!expected && !returned) continue;
    const std::string name = result_name(decoded.subject, i);
    if (!expected) {
      found.push_back(
          {Kind::shape, std::nullopt,
           fmt::format("the device gave {}, which this call {}", name,
                       decoded.subject.direction == Direction::backward ? "does not mark as wanted"
                                                                        : "does not have")});
    } else if (!returned) {
      found.push_back({Kind::unwritten, std::nullopt, fmt::format("the device gave no {}", name)});
    } else if (results[i]->type.dtype != answer.results[i].dtype) {
      found.push_back({Kind::dtype, std::nullopt,
                       fmt::format("{} is {}, want {}", name, results[i]->type.dtype_name(),
                                   name_of(answer.results[i].dtype))});
    } else if (static_cast<const TensorType&>(decoded.actual[i]) != answer.results[i]) {
      found.push_back(
          {Kind::shape, std::nullopt,
           fmt::format("{} has shape {}, want {}", name, describe(results[i]->type.shape),
                       describe(decoded.prepared.repetition
                                    ? decoded.prepared.whole_shape(decoded.subject.direction, i)
                                    : answer.results[i].shape))});
    }
  }
}

void run_checks(const DecodedCall& decoded, const Answer& answer, Discrepancies& found) {
  std::vector<const std::vector<Tensor>*> calls(decoded.case_results.begin(),
                                                decoded.case_results.end());
  calls.resize(std::max<size_t>(calls.size(), 1));
  calls[decoded.index] = &decoded.actual;
  // A check of elements that are wrong already would only report them twice.
  const PlaceSet wrong(found);
  for (const Check& check : answer.checks) {
    const bool reported = std::ranges::any_of(
        check.members, [&](const Place& member) { return wrong.contains(member); });
    if (reported || !decoded.prepared.applies(check, answer)) continue;
    CheckResult result =
        check.run({decoded.actual, calls, decoded.case_arguments, decoded.index, decoded.forward});
    for (Violation& violation : result.violations) {
      found.push_back({holds_poison(decoded, violation.place) ? Kind::unwritten : Kind::value,
                       violation.place, std::move(violation.what)});
    }
  }
}

/// The inputs that an elementwise op made this element from.
std::string describe_sources(const DecodedCall& decoded, Place place) {
  const Spec& spec = *decoded.subject.spec;
  const Call& call = decoded.prepared.call;
  const Shape& shape = decoded.actual[place.result].shape;
  if (!spec.op->elementwise || shape != spec.op->infer(call)[0].shape) return "";
  const int64_t element = place.position / components_of(decoded.actual[place.result].dtype);
  std::vector<std::string> sources;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (!call.has(input)) continue;
    const int64_t position = broadcast_positions(call.input(input).shape, shape)[element];
    sources.push_back(spec.input_name(input) + " = " +
                      describe_whole_element(call.input(input), position));
  }
  if (!decoded.prepared.cotangents.empty())
    sources.push_back("cotangent = " +
                      describe_whole_element(decoded.prepared.cotangents[0], element));
  return fmt::format(" for {}", fmt::join(sources, ", "));
}

}  // namespace

PlaceSet::PlaceSet(const Discrepancies& found) {
  for (const Discrepancy& discrepancy : found) {
    if (!discrepancy.place) continue;
    const auto [result, position] = *discrepancy.place;
    if (result >= marks_.size()) marks_.resize(result + 1);
    if (position >= std::ssize(marks_[result])) marks_[result].resize(2 * position + 1);
    marks_[result][position] = 1;
  }
}

Discrepancies compare(const DecodedCall& decoded, const Answer& answer, Relaxations relaxations) {
  Discrepancies found;
  compare_types(decoded, answer, found);
  if (!found.empty()) return found;

  const bool signed_zeros =
      decoded.subject.spec->op->signed_zeros && decoded.subject.direction == Direction::forward;
  for (size_t result = 0; result < decoded.actual.size(); ++result) {
    if (!decoded.prepared.poison[result]) continue;
    const Admission admission(answer.results[result], signed_zeros, relaxations);
    const size_t earlier = found.size();
    with_number_type(decoded.actual[result].dtype, [&]<class Number>(Number) {
      const std::vector<Number>& elements = decoded.actual[result].elements<Number>();
      if (admission.plainly_admits(0, elements)) return;
      for (int64_t i = 0; i < std::ssize(elements); ++i) {
        if (admission.admits(i, elements[i])) continue;
        // Where many are wrong, most of the rest will be.
        if (found.size() >= kManyDiscrepancies && found.size() == found.capacity())
          found.reserve(found.size() + elements.size() - i);
        found.push_back({kind_of(decoded, answer, {result, i}), Place{result, i}});
      }
    });
    count_stray_poison_as_written(decoded, std::span(found).subspan(earlier));
  }

  if (!answer.checks.empty()) run_checks(decoded, answer, found);
  return found;
}

std::optional<Kind> kind_if_written(const Discrepancy& discrepancy, const DecodedCall& decoded) {
  if (discrepancy.kind != Kind::unwritten || !discrepancy.place) return std::nullopt;
  const DType dtype = decoded.actual[discrepancy.place->result].dtype;
  // The poison of bool is neither 0 nor 1, and that of wider floats is a NaN with a payload.
  if (dtype == DType::boolean || bytes_of(dtype) > (is_float(dtype) ? 1 : 2)) return std::nullopt;
  return kind_of_value(decoded, decoded.prepared.answer, *discrepancy.place);
}

std::string describe(const Discrepancy& discrepancy, const DecodedCall& decoded) {
  if (!discrepancy.place) return discrepancy.text;
  const auto [result, position] = *discrepancy.place;
  const Tensor& actual = decoded.actual[result];
  const Result& want = decoded.prepared.answer.results[result];
  const std::string element = result_name(decoded.subject, result) +
                              describe_position({actual.dtype, decoded.whole_shape(result)},
                                                decoded.whole_position(*discrepancy.place));
  if (kind_if_written(discrepancy, decoded))
    return element + " was not written, or got " + describe_element(actual, position);
  if (discrepancy.kind == Kind::unwritten) return element + " was not written";
  if (!discrepancy.text.empty()) return element + " " + discrepancy.text;
  std::string text = fmt::format("{} got {}", element, describe_element(actual, position));
  if (want.shape != actual.shape) return text;
  if (!is_float(want.dtype)) {
    text += ", want " + describe_element(want, position);
  } else {
    const Ball ball = want.reals[position];
    const double stored = as_stored(ball.value, want.dtype);
    text +=
        ", want " + describe_real(stored, want.dtype) +
        (ball.is_exact() || !std::isfinite(stored) ? "" : fmt::format(" ± {:.2g}", ball.radius));
  }
  return text + describe_sources(decoded, *discrepancy.place);
}

}  // namespace opconform
