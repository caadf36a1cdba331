#include "harness/generate/graphs/builder.hpp"

#include <fmt/format.h>

#include "harness/spec/binding.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// Products of such values, and their gradients, stay far from the end of float16.
constexpr double kLargestFloat = 256;
constexpr double kLargestInteger = 1 << 20;

/// Short enough for an id, and the same on every machine.
Literal in_digits(double value, int digits) {
  return parse_number<double>(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

Operand operand_in(const TensorType& type, Span& span) {
  if (!is_float(type.dtype)) span = {std::floor(span.low), std::ceil(span.high)};
  if (type.dtype == DType::boolean) return {type};
  if (!is_float(type.dtype) && span.low < 0 && span.high <= 2) span = within(5);
  return {type, {"range", {in_digits(span.low, 3), in_digits(span.high, 3)}}};
}

/// Whether each empty input is so through symbols that the form lets be 0.
bool allows_empty_inputs(const Form& form, Binding binding, const InputShapes& shapes) {
  for (const std::string& symbol : form.symbols()) {
    if (!binding.contains(symbol) || form.nonempty.contains(symbol) ||
        form.extents.contains(symbol))
      binding[symbol] = {1};
  }
  return std::ranges::all_of(form.operands, [&](const Form::Operand& operand) {
    const Shape* shape = shapes[operand.input];
    return shape == nullptr || std::ranges::count(*shape, 0) <=
                                   std::ranges::count(extents_of(operand.shape, binding), 0);
  });
}

/// A spec may say that devices get no empty extent in some places, such as the channels of a
/// convolution.
bool is_empty_where_spec_forbids(const Spec& spec, const CallCase& call) {
  const auto is_empty = [](const auto& input) { return input && element_count(input->shape) == 0; };
  const auto forbids_none = [](const Form& form) { return form.nonempty.empty(); };
  if (std::ranges::none_of(call.inputs, is_empty) || std::ranges::all_of(spec.forms, forbids_none))
    return false;
  const InputShapes shapes = shapes_of(call.inputs);
  return std::ranges::none_of(spec.forms, [&](const Form& form) {
    const auto suits = [&](const Binding& binding) {
      return allows_empty_inputs(form, binding, shapes);
    };
    return find_binding(form, shapes, suits).has_value();
  });
}

}  // namespace

OpPool::OpPool(const Catalogue& catalogue, const Subject& subject, const Vocabulary& vocabulary)
    : catalogue(catalogue), subject(subject), vocabulary(vocabulary) {
  for (const Spec& spec : catalogue.specs()) {
    if (!can_be_step(spec)) continue;
    const bool has_dtype = spec.has_cell(subject.dtype, Direction::forward);
    if (vocabulary.has_op(spec) || (!has_dtype && spec.name == "dequantize"))
      by_name.emplace(spec.name, &spec);
    if (!has_dtype) continue;
    const bool is_plain = spec.op->elementwise && spec.is_builtin && spec.family != "select";
    if (spec.composed) fused.push_back(&spec);
    (is_plain && spec.inputs.size() == 1   ? unary
     : is_plain && spec.inputs.size() == 2 ? binary
                                           : others)
        .push_back(&spec);
  }
}

GraphBuilder::GraphBuilder(const OpPool& ops, RandomKey key, bool is_coarse)
    : ops(ops), dtype(ops.subject.dtype), graph{ops.subject}, key_(key), is_coarse_(is_coarse) {
  is_positive_ = is_float(dtype) && chance(0.15);
  if (!is_coarse && chance(0.2)) common_extent_ = one_of({3, 4, 4});
}

Span GraphBuilder::signed_as_usual(DType type, Span span) const {
  return is_positive_ && is_float(type) && span.low < 0 ? Span{span.high / 4, span.high} : span;
}

std::string GraphBuilder::op_among(std::initializer_list<const char*> names) {
  const int64_t first = draw().below(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    if (const char* name = names.begin()[(first + i) % names.size()]; has(name)) return name;
  }
  throw Unsuitable();
}

int64_t GraphBuilder::extent() {
  if (is_coarse_) return one_of({16, 32, 32});
  if (common_extent_ > 0) return common_extent_;
  return chance(0.85) ? one_of({1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8}) : one_of({9, 12, 16, 17, 32, 33});
}

Shape GraphBuilder::shape(int64_t rank, int64_t elements) {
  Shape shape;
  while (std::ssize(shape) < rank) {
    const int64_t next = !shape.empty() && chance(0.25) ? shape.back() : extent();
    shape.push_back(is_coarse_ || element_count(shape) * next <= elements ? next : between(1, 2));
  }
  return shape;
}

Shape GraphBuilder::broadcasting_to(const Shape& shape) {
  if (shape.empty() || is_coarse_) return shape;
  switch (one_of({0, 1, 2, 2, 3, 4})) {
    case 0:
      return {};
    case 1:
      return {shape.back()};
    case 2: {
      const auto kept = shape.begin() + between(0, std::ssize(shape) - 1);
      Shape along_one_axis(shape.end() - kept, 1);
      along_one_axis.front() = *kept;
      return along_one_axis;
    }
    case 3: {
      Shape some = shape;
      for (int64_t& extent : some) extent = chance(0.5) ? 1 : extent;
      return some;
    }
    default:
      return shape;
  }
}

Node GraphBuilder::add_input(Operand operand, Span span, bool is_constant) {
  if (element_count(operand.shape) > 4 * most_elements) throw Unsuitable();
  is_constant &= element_count(operand.shape) > 0;
  const auto like_it = std::ranges::count(graph.inputs, is_constant, &GraphInput::is_constant);
  Node node{operand, fmt::format("{}{}", is_constant ? 'c' : 'x', like_it + 1), span};
  operand.wanted = chance(0.9);
  graph.inputs.push_back({std::move(operand), node.name, is_constant});
  if (!is_constant) nodes.push_back(node);
  return node;
}

Node GraphBuilder::input(const TensorType& type, Span span) {
  span = signed_as_usual(type.dtype, span);
  Operand operand = operand_in(type, span);
  if (chance(0.1) && type.shape.size() > 1) {
    operand.layout = one_of<Layout>({{Layout::permuted}, {Layout::stepped}, {Layout::offset, 3}});
    if (type.shape.size() == 4 && chance(0.5)) operand.layout = {Layout::channels_last};
  }
  return add_input(std::move(operand), span);
}

Node GraphBuilder::parameter(const TensorType& type, Span span) {
  span = signed_as_usual(type.dtype, span);
  Operand operand = operand_in(type, span);
  const bool is_constant = chance(graph.subject.direction == Direction::forward ? 0.7 : 0.3);
  return add_input(std::move(operand), span, is_constant);
}

Node GraphBuilder::number(DType type, double value) {
  if (!is_float(type)) value = value < 0 ? std::floor(value) : std::ceil(value);
  if (type == DType::boolean || (type == DType::uint8 && value < 0)) throw Unsuitable();
  const Shape shape = chance(0.85) ? Shape{} : Shape{1};
  return add_input({{type, shape}, {"data", {value}}}, {value, value}, true);
}

void GraphBuilder::require_allowed(const Spec& spec, const CallCase& call) const {
  if (is_empty_where_spec_forbids(spec, call) ||
      !ops.vocabulary.allows(case_of_step(spec, call, Direction::forward)))
    throw Unsuitable();
  if (graph.subject.direction == Direction::forward) return;
  const Case backward = case_of_step(spec, call, Direction::backward);
  if (spec.has_cell(backward.subject.dtype, Direction::backward) &&
      !ops.vocabulary.allows(backward))
    throw Unsuitable();
}

std::vector<Node> GraphBuilder::apply_for_all(const Application& step) {
  const auto found = ops.by_name.find(step.op);
  if (found == ops.by_name.end()) throw Unsuitable();
  const Spec& spec = *found->second;
  GraphStep made{&spec};
  CallCase call;
  std::vector<Span> spans;
  for (const std::optional<Node>& input : step.inputs) {
    made.inputs.push_back(input ? input->name : "");
    call.inputs.push_back(input ? std::optional(Operand{*input}) : std::nullopt);
    spans.push_back(input ? input->span : Span{});
  }
  call.inputs.resize(std::max(call.inputs.size(), spec.inputs.size()));
  for (const auto& [name, value] : step.attributes) made.attributes.set(name, value);
  OutputTypes types;
  std::optional<Span> span = step.span;
  try {
    call.attributes = made.attributes = with_defaults(spec.attributes, made.attributes);
    types = result_types(spec, call);
    require_allowed(spec, call);
    if (!span) span = span_of_result(spec, call, spans, types.front());
  } catch (const std::runtime_error&) {
    // A user's spec may also have replaced a built-in one, with other attributes.
    throw Unsuitable();
  }
  const double largest = is_float(types.front().dtype) ? kLargestFloat : kLargestInteger;
  if (!span || (!step.span && span->reach() > largest)) throw Unsuitable();

  size_t earlier = 0;
  for (const GraphStep& one : graph.steps) earlier += one.outputs.size();
  std::vector<Node> results;
  for (const TensorType& type : types) {
    if (element_count(type.shape) > most_elements || type.shape.size() > 6) throw Unsuitable();
    made.outputs.push_back(fmt::format("t{}", ++earlier));
    results.push_back({type, made.outputs.back(), *span});
  }
  graph.steps.push_back(std::move(made));
  nodes.insert(nodes.end(), results.begin(), results.end());
  return results;
}

}  // namespace opconform
