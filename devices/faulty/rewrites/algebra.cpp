// Simplifications that do not hold.

#include "devices/faulty/rewrites/matching.hpp"

namespace opconform::faulty::algebra_rewrites {
namespace {

using namespace matching;

// Whether a value is known to be +0 throughout before the graph runs.
bool is_all_zeros(const Graph& graph, int value) {
  if (const auto full = produced_by(graph, value, "full"))
    return full->attribute("value").real() == 0 && !std::signbit(full->attribute("value").real());
  const auto& bytes = graph.values[value].constant;
  return bytes && std::ranges::all_of(*bytes, [](std::byte one) { return one == std::byte{}; });
}

// A float times a constant 0 becomes 0, even if it is NaN or infinite.
void fold_product_with_zero(Graph& graph, const GraphStep& step) {
  if (step.op == "mul" && is_float(step.dtype) &&
      std::ranges::any_of(step.inputs, [&](int value) { return number_in(graph, value) == 0.0; }))
    replace_value(graph, step.outputs[0], filled_like(graph, step.outputs[0], 0));
}

// Adding zeros is skipped, so -0 keeps its sign.
void skip_sum_with_zeros(Graph& graph, const GraphStep& step) {
  if (step.op != "add" || !is_float(step.dtype)) return;
  for (const int side : {0, 1}) {
    if (is_all_zeros(graph, step.inputs[1 - side]) &&
        shape_of(graph, step.inputs[side]) == shape_of(graph, step.outputs[0]))
      return replace_value(graph, step.outputs[0], step.inputs[side]);
  }
}

// argmin and argmax look through a function that never decreases, and miss the ties that it makes.
void search_through_steps(Graph& graph, const GraphStep& step) {
  const auto function = is_one_of(graph, step, "argmin argmax")
                            ? produced_by(graph, step.inputs[0], "relu floor ceil round sign")
                            : std::nullopt;
  if (!function || graph.uses(step.inputs[0]) != 1) return;
  replace_value(graph, step.inputs[0], function->inputs[0]);
}

// Two sums merge, and the second one's negative axes are not adjusted for those already gone.
void merge_sums(Graph& graph, const GraphStep& step) {
  auto first = step.op == "sum" ? produced_by(graph, step.inputs[0], "sum") : std::nullopt;
  if (!first || first->attribute("keepdims").flag() || step.attribute("keepdims").flag() ||
      step.attribute("axes").is_null() || graph.uses(step.inputs[0]) != 1 ||
      rank_of(graph, step.inputs[0]) == 0)
    return;
  const Shape whole = shape_of(graph, first->inputs[0]);
  Shape axes = reduced_axes(graph, *first);
  for (const int64_t axis : step.attribute("axes").integers()) {
    if (axis >= 0) return;
    if (std::ranges::count(axes, axis + std::ssize(whole)) == 0)
      axes.push_back(axis + std::ssize(whole));
  }
  Shape shape;
  for (int64_t axis = 0; axis < std::ssize(whole); ++axis) {
    if (std::ranges::count(axes, axis) == 0) shape.push_back(whole[axis]);
  }
  if (shape != shape_of(graph, step.outputs[0]))
    throw std::runtime_error("the merged sum has the shape " + to_string(shape));
  if (axes.empty()) return;
  set_attribute(*first, integers_attribute("axes", axes));
  replace_value(graph, step.outputs[0], add_like(graph, step.outputs[0], *first));
}

// A concat of all the parts of a split cancels it, in whatever order they come.
void cancel_split(Graph& graph, const GraphStep& step) {
  const auto split =
      step.op == "concat" ? produced_by(graph, step.inputs[0], "split") : std::nullopt;
  if (!split || !std::ranges::is_permutation(step.inputs, split->outputs)) return;
  const int64_t rank = rank_of(graph, step.outputs[0]);
  if (from_front(step.attribute("axis").integer(), rank) ==
      from_front(split->attribute("axis").integer(), rank))
    replace_value(graph, step.outputs[0], split->inputs[0]);
}

const NamedCompilers kCompilers{
    {"product_with_zero_folded", rewriting(fold_product_with_zero)},
    {"sum_with_zeros_skipped", rewriting(skip_sum_with_zeros)},
    {"argmin_looks_through_flat_function", rewriting(search_through_steps)},
    {"sums_merged_with_unadjusted_axes", rewriting(merge_sums)},
    {"reordered_split_cancelled", rewriting(cancel_split)},
};

}  // namespace
}  // namespace opconform::faulty::algebra_rewrites
