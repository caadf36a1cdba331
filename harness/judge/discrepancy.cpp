#include "harness/judge/discrepancy.hpp"

#include <fmt/format.h>

#include "harness/run/request.hpp"
#include "reference/admission.hpp"

namespace opconform {
namespace {

bool holds_poison(const Attempt& attempt, Place place) {
  const StoredTensor& poison = *attempt.prepared.poison[place.result];
  const Bytes& bytes = attempt.reply.results[place.result]->data;
  const size_t width = bytes_of(poison.dtype);
  return bytes.size() == poison.bytes.size() &&
         std::memcmp(&bytes[place.position * width], &poison.bytes[place.position * width],
                     width) == 0;
}

Kind kind_of(const Attempt& attempt, const Answer& answer, Place place) {
  if (holds_poison(attempt, place)) return Kind::unwritten;
  const Result& want = answer.results[place.result];
  if (!is_float(want.dtype)) return Kind::value;
  const double wanted = as_stored(want.reals[place.position].value, want.dtype);
  const double got = attempt.actual[place.result].reals[place.position].value;
  const bool only_sign_of_zero = got == 0 && wanted == 0;
  return !std::isfinite(wanted) || !std::isfinite(got) || only_sign_of_zero ? Kind::special_value
                                                                            : Kind::value;
}

void compare_types(const Attempt& attempt, const Answer& answer, Discrepancies& found) {
  const auto& poison = attempt.prepared.poison;
  const auto& results = attempt.reply.results;
  for (size_t i = 0; i < std::max(poison.size(), results.size()); ++i) {
    const bool expected = i < poison.size() && poison[i];
    const bool returned = i < results.size() && results[i];
    if (!expected && !returned) continue;
    const std::string name = result_name(attempt.subject, i);
    if (!expected) {
      found.push_back(
          {Kind::shape, std::nullopt,
           fmt::format("the device gave {}, which this call {}", name,
                       attempt.subject.direction == Direction::backward ? "does not mark as wanted"
                                                                        : "does not have")});
    } else if (!returned) {
      found.push_back({Kind::unwritten, std::nullopt, fmt::format("the device gave no {}", name)});
    } else if (results[i]->type.dtype != abi_dtype(answer.results[i].dtype)) {
      found.push_back(
          {Kind::dtype, std::nullopt,
           fmt::format("{} is {}, want {}", name, abi_dtype_name(results[i]->type.dtype),
                       name_of(answer.results[i].dtype))});
    } else if (static_cast<const TensorType&>(attempt.actual[i]) != answer.results[i]) {
      found.push_back(
          {Kind::shape, std::nullopt,
           fmt::format("{} has shape {}, want {}", name, describe(results[i]->type.shape),
                       describe(answer.results[i].shape))});
    }
  }
}

/// The inputs that an elementwise op made this element from.
std::string describe_sources(const Attempt& attempt, Place place) {
  const Spec& spec = *attempt.subject.spec;
  const Call& call = attempt.prepared.call;
  const Shape& shape = attempt.actual[place.result].shape;
  if (!spec.op->elementwise || shape != spec.op->infer(call)[0].shape) return "";
  std::vector<std::string> sources;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (!call.has(input)) continue;
    const int64_t position = broadcast_positions(call.input(input).shape, shape)[place.position];
    sources.push_back(spec.input_name(input) + " = " +
                      describe_element(call.input(input), position));
  }
  if (!attempt.prepared.cotangents.empty())
    sources.push_back("cotangent = " +
                      describe_element(attempt.prepared.cotangents[0], place.position));
  return fmt::format(" for {}", fmt::join(sources, ", "));
}

}  // namespace

Attempt::Attempt(const Subject& subject, const PreparedCall& prepared, const wire::Reply& reply)
    : subject(subject),
      prepared(prepared),
      reply(reply),
      actual(prepared.poison.size(), Tensor::placeholder({DType::boolean, {kDataDependent}})) {
  for (size_t i = 0; i < std::min(actual.size(), reply.results.size()); ++i) {
    if (!prepared.poison[i] || !reply.results[i] ||
        reply.results[i]->type.dtype != abi_dtype(prepared.poison[i]->dtype))
      continue;
    const TensorType type{prepared.poison[i]->dtype, reply.results[i]->type.shape};
    double bytes = bytes_of(type.dtype);
    double span = 1;
    for (const int64_t extent : type.shape) {
      bytes *= extent < 0 ? kNaN : static_cast<double>(extent);
      span *= static_cast<double>(std::max<int64_t>(extent, 1));
    }
    // The other extents of an empty tensor must not overflow its strides.
    if (span < 0x1p62 && bytes == static_cast<double>(reply.results[i]->data.size()))
      actual[i] = decode(type, reply.results[i]->data);
  }
}

Discrepancies compare(const Attempt& attempt, const Answer& answer, Relaxations relaxations) {
  Discrepancies found;
  compare_types(attempt, answer, found);
  if (!found.empty()) return found;

  const bool signed_zeros =
      attempt.subject.spec->op->signed_zeros && attempt.subject.direction == Direction::forward;
  for (size_t result = 0; result < attempt.actual.size(); ++result) {
    if (!attempt.prepared.poison[result]) continue;
    const Admission admission(answer.results[result], signed_zeros, relaxations);
    with_number_type(attempt.actual[result].dtype, [&]<class Number>(Number) {
      const std::vector<Number>& elements = attempt.actual[result].elements<Number>();
      if (admission.plainly_admits(0, elements)) return;
      for (int64_t i = 0; i < std::ssize(elements); ++i) {
        if (!admission.admits(i, elements[i]))
          found.push_back({kind_of(attempt, answer, {result, i}), Place{result, i}});
      }
    });
  }

  // A rule about elements that are wrong already would only report them twice.
  std::set<Place> wrong;
  for (size_t i = 0; i < found.size() && !answer.rules.empty(); ++i) wrong.insert(*found[i].place);
  std::vector<Violation> violations;
  for (const Rule& rule : answer.rules) {
    const bool reported = std::ranges::any_of(
        rule.members, [&](const Place& member) { return wrong.contains(member); });
    if (!reported && attempt.prepared.applies(rule, answer)) rule.check(attempt.actual, violations);
  }
  for (Violation& violation : violations) {
    found.push_back({holds_poison(attempt, violation.place) ? Kind::unwritten : Kind::value,
                     violation.place, std::move(violation.what)});
  }
  return found;
}

std::string describe(const Discrepancy& discrepancy, const Attempt& attempt) {
  if (!discrepancy.place) return discrepancy.text;
  const auto [result, position] = *discrepancy.place;
  const Tensor& actual = attempt.actual[result];
  const Result& want = attempt.prepared.answer.results[result];
  const std::string element =
      result_name(attempt.subject, result) +
      (actual.shape.empty() ? "" : describe(unravel(position, actual.shape)));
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
  return text + describe_sources(attempt, *discrepancy.place);
}

}  // namespace opconform
