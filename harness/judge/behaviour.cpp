#include "harness/judge/behaviour.hpp"

#include <fmt/format.h>

namespace opconform {

Discrepancies memory_damage(const CallOutcome& outcome) {
  Discrepancies found;
  for (const MemoryDamage& damage : outcome.damage) {
    found.push_back({damage.in_elements ? Kind::input_modified : Kind::out_of_bounds, std::nullopt,
                     damage.description});
  }
  return found;
}

Discrepancies compiled_types(const Subject& subject, const PreparedCall& prepared,
                             const CallOutcome& outcome) {
  const OutputTypes inferred = subject.spec->op->infer(prepared.call);
  Discrepancies found;
  for (size_t i = 0; i < prepared.poison.size(); ++i) {
    if (!prepared.poison[i]) continue;
    TensorType want = subject.direction == Direction::forward ? inferred[i] : *prepared.poison[i];
    const Shape& whole = prepared.whole_shape(subject.direction, i);
    if (prepared.repetition) want.shape = whole;
    const std::string name = result_name(subject, i);
    if (i >= outcome.compiled.size() || !outcome.compiled[i]) {
      found.push_back(
          {Kind::shape, std::nullopt, fmt::format("compile reported no shape for {}", name)});
      continue;
    }
    const ReportedType& got = *outcome.compiled[i];

    if (got.dtype != want.dtype) {
      found.push_back({Kind::dtype, std::nullopt,
                       fmt::format("compile says that {} is {}, want {}", name, got.dtype_name(),
                                   name_of(want.dtype))});
    } else if (got.shape != want.shape && got.shape != whole) {
      found.push_back({Kind::shape, std::nullopt,
                       fmt::format("compile gives {} the shape {}, want {}", name,
                                   describe(got.shape), describe(want.shape))});
    }
  }
  return found;
}

Discrepancies differences_from(const DecodedCall& before, const DecodedCall& decoded) {
  for (size_t result = 0; result < decoded.actual.size(); ++result) {
    const Tensor& now = decoded.actual[result];
    if (!decoded.has_result(result) || now.shape != before.actual[result].shape) continue;
    const Bytes& bytes = decoded.outcome.results[result]->data;
    const auto differs = std::ranges::mismatch(bytes, before.outcome.results[result]->data).in1;
    if (differs == bytes.end()) continue;
    const int64_t position = (differs - bytes.begin()) / bytes_of(component_type(now.dtype));
    return {{Kind::nondeterministic, Place{result, position},
             fmt::format("got {}, but {} when the same call ran before",
                         describe_element(now, position),
                         describe_element(before.actual[result], position))}};
  }
  return {};
}

}  // namespace opconform
