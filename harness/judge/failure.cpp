#include "harness/judge/failure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/spec/literal_reader.hpp"

namespace opconform {
namespace {

bool is_element(const Discrepancy* symptom) { return symptom->place.has_value(); }

/// The input's values at the wrong elements, unless several of them went into one.
std::optional<ValueRanges> values_behind(const Symptoms& symptoms, const Attempt& attempt,
                                         const Tensor& input) {
  ValueRanges values;
  std::optional<size_t> result;
  IndexMap sources;
  for (const Discrepancy* symptom : symptoms) {
    if (result != symptom->place->result) {
      result = symptom->place->result;
      const Shape& shape = attempt.actual[*result].shape;
      if (broadcast(input.shape, shape) != shape) return std::nullopt;
      sources = broadcast_positions(input.shape, shape);
    }
    const Literal x = literal_at(input, sources[symptom->place->position]);
    values.add(x, x);
  }
  return values;
}

}  // namespace

std::string message_of(const Symptoms& symptoms, const Attempt& attempt) {
  const int64_t elements = std::ranges::count_if(symptoms, is_element);
  return describe(*symptoms.front(), attempt) +
         (elements > 1 ? fmt::format(" (and {} more)", elements - 1) : "");
}

ErrorMap map_of(const Symptoms& symptoms, const Attempt& attempt) {
  const auto first = std::ranges::find_if(symptoms, is_element);
  if (first == symptoms.end()) return {};
  const size_t result = (*first)->place->result;
  IndexMap positions;
  for (const Discrepancy* symptom : symptoms) {
    if (is_element(symptom) && symptom->place->result == result)
      positions.push_back(symptom->place->position);
  }
  const Shape& shape = attempt.actual[result].shape;
  return {"", result_name(attempt.subject, result), shape, ErrorMap::draw(shape, positions)};
}

Footprint footprint_of(const Symptoms& symptoms, const Attempt& attempt) {
  Footprint footprint{{attempt.reply.implementation}};
  const Spec& spec = *attempt.subject.spec;
  const Call& call = attempt.prepared.call;
  if (!spec.op->elementwise || !std::ranges::all_of(symptoms, is_element)) return footprint;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (!call.has(input)) continue;
    if (auto values = values_behind(symptoms, attempt, call.input(input)))
      footprint.where[spec.input_at(input).name] = std::move(*values);
  }
  return footprint;
}

}  // namespace opconform
