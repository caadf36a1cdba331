#include "reference/influence.hpp"

#include <cstring>

namespace opconform {
namespace {

bool any(const Marks& marks) {
  return !marks.empty() && std::memchr(marks.data(), 1, marks.size()) != nullptr;
}

Marks spread_through_parts(const Marks& marks, const IndexMap& from, const IndexMap& to,
                           int64_t part_count) {
  Marks parts(part_count);
  for (size_t i = 0; i < marks.size(); ++i) {
    if (marks[i] != 0) parts[from[i]] = 1;
  }
  Marks spread(to.size());
  for (size_t i = 0; i < to.size(); ++i) spread[i] = parts[to[i]];
  return spread;
}

}  // namespace

const IndependentParts& Influence::parts(size_t input) const {
  std::optional<IndependentParts>& parts = parts_.at(input);
  if (!parts) parts = find_parts(input);
  return *parts;
}

IndependentParts Influence::find_parts(size_t input) const {
  IndependentParts parts = op_.parts ? op_.parts(call_, input) : IndependentParts{};
  const int64_t listed = std::ssize(parts.of_output);
  if (parts.of_input.empty() || (listed == 0 ? output_count_ : output_count_ % listed) != 0)
    return {1, IndexMap(number_count(call_.input(input))), IndexMap(output_count_), parts.frozen};
  parts.of_output.resize(output_count_);
  for (int64_t i = listed; i < output_count_; ++i) parts.of_output[i] = parts.of_output[i - listed];
  return parts;
}

Marks Influence::outputs_reached_by(size_t input, const Predicate& matches) const {
  const Tensor& tensor = call_.input(input);
  Marks elements(number_count(tensor));
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = matches(tensor, i) ? 1 : 0;
  return outputs_reached_from(input, elements);
}

Marks Influence::outputs_reached_from(size_t input, const Marks& elements) const {
  if (!any(elements)) return Marks(output_count_);
  const IndependentParts& split = parts(input);
  return spread_through_parts(elements, split.of_input, split.of_output, split.count);
}

Marks Influence::outputs_reached_by(const Predicate& matches) const {
  Marks outputs(output_count_);
  for (size_t input = 0; input < call_.inputs.size(); ++input) {
    if (!call_.has(input)) continue;
    const Marks reached = outputs_reached_by(input, matches);
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] |= reached[i];
  }
  return outputs;
}

Marks Influence::elements_reaching(size_t input, const Marks& outputs) const {
  if (!any(outputs)) return Marks(number_count(call_.input(input)));
  const IndependentParts& split = parts(input);
  return spread_through_parts(outputs, split.of_output, split.of_input, split.count);
}

}  // namespace opconform
