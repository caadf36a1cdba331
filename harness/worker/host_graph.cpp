#include "harness/worker/host_graph.hpp"

namespace opconform::worker {

HostAttributes::HostAttributes(const std::vector<wire::Attribute>& attributes) {
  attributes_.reserve(attributes.size());
  for (const wire::Attribute& a : attributes) {
    attributes_.push_back({OC_ATTRIBUTE_SIZE, a.name.c_str(), a.kind, a.integer, a.real,
                           a.text.c_str(), a.integers.data(), a.integers.size()});
    pointers_.push_back(&attributes_.back());
  }
}

HostGraph::HostGraph(const wire::Request& request) {
  const wire::Graph& graph = *request.graph;
  for (const wire::Value& value : graph.values) {
    const void* constant = nullptr;
    if (value.is_constant) {
      const wire::BorrowedBytes data = request.inputs[values_.size()]->data;
      constant = constants_.emplace_back(data.begin(), data.end()).data();
    }
    values_.push_back({OC_VALUE_SIZE, value.name.c_str(), value.type.dtype,
                       static_cast<int32_t>(value.type.shape.size()), value.type.shape.data(),
                       value.dynamic_axes, constant});
    value_pointers_.push_back(&values_.back());
  }
  for (const wire::Step& step : graph.steps) {
    const HostAttributes& attributes = attributes_.emplace_back(step.attributes);
    steps_.push_back({OC_STEP_SIZE, step.op.c_str(), step.dtype, step.inputs.size(),
                      step.inputs.data(), step.variadic_count, attributes.size(), attributes.data(),
                      step.results.size(), step.results.data()});
    step_pointers_.push_back(&steps_.back());
  }
  graph_ = {OC_GRAPH_SIZE,         values_.size(),       value_pointers_.data(), steps_.size(),
            step_pointers_.data(), graph.outputs.size(), graph.outputs.data()};
}

}  // namespace opconform::worker
