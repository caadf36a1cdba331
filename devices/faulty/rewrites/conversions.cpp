// Wrong rewrites around casts and quantization.

#include "devices/faulty/rewrites/matching.hpp"

namespace opconform::faulty::conversion_rewrites {
namespace {

using namespace matching;

// The cast from a float that this cast alone reads.
std::optional<GraphStep> earlier_cast(const Graph& graph, const GraphStep& step) {
  auto cast = step.op == "cast" ? produced_by(graph, step.inputs[0], "cast") : std::nullopt;
  return cast && is_float(cast->dtype) && graph.uses(step.inputs[0]) == 1 ? cast : std::nullopt;
}

void skip_cast(Graph& graph, GraphStep step, const GraphStep& skipped) {
  step.dtype = skipped.dtype;
  step.inputs = skipped.inputs;
  replace_step(graph, step);
}

bool is_wide_integer(oc_dtype dtype) { return dtype == OC_INT32 || dtype == OC_INT64; }

// Float to integer to bool becomes float to bool, so fractions are true.
void cast_straight_to_bool(Graph& graph, const GraphStep& step) {
  const auto first = earlier_cast(graph, step);
  if (first && is_wide_integer(step.dtype) && step.attribute("to").dtype() == OC_BOOL)
    skip_cast(graph, step, *first);
}

// A round trip through an integer is dropped, and the truncation with it.
void drop_trip_through_integer(Graph& graph, const GraphStep& step) {
  const auto first = earlier_cast(graph, step);
  if (first && is_wide_integer(step.dtype) && step.attribute("to").dtype() == first->dtype)
    skip_cast(graph, step, *first);
}

// A round trip through bool is dropped, so numbers do not become 1.
void drop_trip_through_bool(Graph& graph, const GraphStep& step) {
  const auto first = earlier_cast(graph, step);
  if (first && step.dtype == OC_BOOL && step.attribute("to").dtype() == first->dtype)
    skip_cast(graph, step, *first);
}

// A relu is left to the saturation of a symmetric quantize, which does not stop at zero.
void drop_relu(Graph& graph, const GraphStep& step) {
  const auto relu =
      step.op == "quantize" ? produced_by(graph, step.inputs[0], "relu") : std::nullopt;
  if (!relu || graph.uses(step.inputs[0]) != 1 || graph.values[step.inputs[2]].dtype != OC_INT8 ||
      number_in(graph, step.inputs[2]) != 0.0)
    return;
  replace_value(graph, step.inputs[0], relu->inputs[0]);
}

// A max pool runs on the quantized integers, whose order a negative scale reverses.
void pool_quantized(Graph& graph, const GraphStep& step) {
  auto pool =
      step.op == "quantize" ? produced_by(graph, step.inputs[0], "max_pool2d") : std::nullopt;
  const auto source = pool ? produced_by(graph, pool->inputs[0], "dequantize") : std::nullopt;
  if (!pool || !source || graph.uses(step.inputs[0]) != 1 ||
      number_in(graph, step.inputs[1]).value_or(0) >= 0)
    return;
  for (const int parameter : {1, 2}) {
    const auto number = number_in(graph, step.inputs[parameter]);
    if (!number || number != number_in(graph, source->inputs[parameter])) return;
  }
  pool->inputs[0] = elementwise(graph, "neg", {pool->inputs[0]});
  const int least = elementwise(graph, "neg", {add_like(graph, step.inputs[0], *pool)});
  replace_value(graph, step.inputs[0], least);
}

// Channels are quantized again after an unsqueeze, along the axis that they had before it.
void requantize_after_unsqueeze(Graph& graph, const GraphStep& step) {
  auto source =
      step.op == "unsqueeze" ? produced_by(graph, step.inputs[0], "dequantize") : std::nullopt;
  if (!source || source->attribute("axis").is_null() || count_of(graph, source->inputs[1]) < 2)
    return;
  const int result = step.outputs[0];
  const int64_t axis =
      from_front(source->attribute("axis").integer(), rank_of(graph, step.inputs[0]));
  const auto moves_it = [&](int64_t added) {
    return from_front(added, rank_of(graph, result)) <= axis;
  };
  if (std::ranges::none_of(step.attribute("axes").integers(), moves_it)) return;
  set_attribute(*source, integer_attribute("axis", axis));
  GraphStep quantize = *source;
  quantize.op = "quantize";
  quantize.dtype = step.dtype;
  quantize.inputs[0] = result;
  source->inputs[0] = add_like(graph, result, quantize);
  graph.values[source->inputs[0]].dtype = graph.values[source->inputs[2]].dtype;
  replace_value(graph, result, add_like(graph, result, *source));
}

const NamedCompilers kCompilers{
    {"cast_to_bool_skips_integer", rewriting(cast_straight_to_bool)},
    {"integer_round_trip_dropped", rewriting(drop_trip_through_integer)},
    {"bool_round_trip_dropped", rewriting(drop_trip_through_bool)},
    {"relu_dropped_before_symmetric_quantize", rewriting(drop_relu)},
    {"max_pool_quantized_with_negative_scale", rewriting(pool_quantized)},
    {"requantized_on_axis_before_unsqueeze", rewriting(requantize_after_unsqueeze)},
};

}  // namespace
}  // namespace opconform::faulty::conversion_rewrites
