#include "reference/influence.hpp"

#include <cstring>

namespace opconform {
namespace {

bool any(const Marks& marks) {
  return !marks.empty() && std::memchr(marks.data(), 1, marks.size()) != nullptr;
}

Marks spread_through_lanes(const Marks& marks, const IndexMap& from, const IndexMap& to,
                           int64_t lane_count) {
  Marks lanes(lane_count);
  for (size_t i = 0; i < marks.size(); ++i) {
    if (marks[i] != 0) lanes[from[i]] = 1;
  }
  Marks spread(to.size());
  for (size_t i = 0; i < to.size(); ++i) spread[i] = lanes[to[i]];
  return spread;
}

}  // namespace

const Lanes& Influence::lanes(size_t input) const {
  std::optional<Lanes>& lanes = lanes_.at(input);
  if (!lanes) lanes = find_lanes(input);
  return *lanes;
}

Lanes Influence::find_lanes(size_t input) const {
  Lanes lanes = op_.lanes ? op_.lanes(call_, input) : Lanes{};
  const int64_t listed = std::ssize(lanes.of_output);
  if (lanes.of_input.empty() || (listed == 0 ? output_count_ : output_count_ % listed) != 0)
    return {1, IndexMap(call_.input(input).count()), IndexMap(output_count_), lanes.frozen};
  lanes.of_output.resize(output_count_);
  for (int64_t i = listed; i < output_count_; ++i) lanes.of_output[i] = lanes.of_output[i - listed];
  return lanes;
}

Marks Influence::outputs_reached_by(size_t input, const Predicate& matches) const {
  const Tensor& tensor = call_.input(input);
  Marks elements(tensor.count());
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = matches(tensor, i) ? 1 : 0;
  return outputs_reached_from(input, elements);
}

Marks Influence::outputs_reached_from(size_t input, const Marks& elements) const {
  if (!any(elements)) return Marks(output_count_);
  const Lanes& parts = lanes(input);
  return spread_through_lanes(elements, parts.of_input, parts.of_output, parts.count);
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
  if (!any(outputs)) return Marks(call_.input(input).count());
  const Lanes& parts = lanes(input);
  return spread_through_lanes(outputs, parts.of_output, parts.of_input, parts.count);
}

}  // namespace opconform
