#include "harness/generate/graphs/moves.hpp"

namespace opconform::moves {
namespace {

Node with_any_attributes(GraphBuilder& b, const Spec& spec,
                         std::vector<std::optional<Node>> inputs) {
  Application step{spec.name, std::move(inputs)};
  for (const AttributeSpec& attribute : spec.attributes) {
    if (!attribute.values.empty() && (!attribute.default_value || b.chance(0.5)))
      step.attributes.emplace_back(attribute.name, b.draw().pick(attribute.values));
  }
  return b.apply(step);
}

Node on_either_side(GraphBuilder& b, const std::string& op, const Node& x, const Node& other) {
  return b.chance(0.7) ? b.apply({op, {x, other}}) : b.apply({op, {other, x}});
}

/// An earlier value, which may be `x` itself, that broadcasts to it.
std::optional<Node> earlier_like(GraphBuilder& b, const Node& x) {
  std::vector<Node> fitting;
  std::ranges::copy_if(b.nodes, std::back_inserter(fitting), [&](const Node& node) {
    const auto fits = [](int64_t own, int64_t of_x) { return own == of_x || own == 1; };
    return node.dtype == x.dtype && node.rank() <= x.rank() &&
           std::equal(node.shape.rbegin(), node.shape.rend(), x.shape.rbegin(), fits);
  });
  return fitting.empty() ? std::nullopt : std::optional(b.draw().pick(fitting));
}

Node second_operand(GraphBuilder& b, const Node& x) {
  const int64_t kind = b.between(0, 9);
  if (const auto earlier = kind < 4 ? earlier_like(b, x) : std::nullopt) return *earlier;
  if (kind < 6) return b.number(x.dtype, b.one_of({0.0, 1.0, -1.0, 2.0, 0.5, 3.0, -0.5, -2.0}));
  const Shape shape = b.broadcasting_to(x.shape);
  if (kind == 6 && b.has("full") && b.chance(0.3))
    return b.apply(
        {"full", {}, {{"shape", shape}, {"value", b.one_of({0.0, 1.0, 2.0})}, {"dtype", x.dtype}}});
  const Span span = b.chance(0.5) ? within(2) : Span{0.5, 2};
  return kind < 8 ? b.parameter({x.dtype, shape}, span) : b.input({x.dtype, shape}, span);
}

Node cast_to(GraphBuilder& b, const Node& x, DType to) {
  if (to == DType::int8 && is_float(x.dtype) && x.span.reach() > 50) throw Unsuitable();
  if (is_float(to) && x.span.reach() > 256) throw Unsuitable();
  return b.apply({"cast", {x}, {{"to", to}}});
}

Node cast_to_any(GraphBuilder& b, const Node& x) {
  return cast_to(b, x,
                 b.one_of({DType::float16, DType::float16, DType::bfloat16, DType::float32,
                           DType::float32, DType::float64, DType::int32, DType::int32, DType::int8,
                           DType::boolean, DType::boolean}));
}

}  // namespace

Node constant(GraphBuilder& b, const TensorType& type, double low, double high) {
  const Values values =
      type.shape.empty() && low == high ? Values{"data", {low}} : Values{"range", {low, high}};
  return b.add_input({type, values}, {low, high}, true);
}

Node activation(GraphBuilder& b, const Node& x) {
  if (b.has("clip") && b.chance(0.12)) return clip(b, x);
  const std::string op =
      b.op_among({"relu", "relu", "relu", "gelu", "gelu", "silu", "sigmoid", "tanh", "leaky_relu",
                  "hardswish", "hardsigmoid", "elu", "softplus"});
  return with_any_attributes(b, *b.ops.by_name.at(op), {x});
}

Node unary(GraphBuilder& b, const Node& x) {
  if (b.chance(0.5)) return with_any_attributes(b, *b.draw().pick(b.ops.unary), {x});
  return b.apply(
      {b.op_among({"neg", "abs", "exp", "log", "sqrt", "rsqrt", "square", "reciprocal"}), {x}});
}

Node bias(GraphBuilder& b, const Node& x) {
  const Node offsets = b.parameter({x.dtype, b.broadcasting_to(x.shape)});
  return on_either_side(b, b.op_among({"add", "add", "add", "sub"}), x, offsets);
}

Node scale(GraphBuilder& b, const Node& x) {
  if (b.is_positive() && b.chance(0.4))
    return b.apply({"div", {b.parameter({x.dtype, b.broadcasting_to(x.shape)}), x}});
  const std::string op = b.op_among({"mul", "mul", "div"});
  if (b.chance(0.4))
    return on_either_side(b, op, x, b.number(x.dtype, b.one_of({0.5, 2.0, 0.3, -1.0, -1.5, 3.0})));
  const Span span = op == "mul" && b.chance(0.5) ? within(1.5) : Span{0.5, 2};
  return on_either_side(b, op, x, b.parameter({x.dtype, b.broadcasting_to(x.shape)}, span));
}

Node residual(GraphBuilder& b, const Node& x) {
  const std::optional<Node> earlier = b.chance(0.5) ? earlier_like(b, x) : std::nullopt;
  const Node other = earlier ? *earlier : b.input(x);
  return on_either_side(b, b.op_among({"add", "add", "mul", "sub"}), x, other);
}

Node binary(GraphBuilder& b, const Node& x) {
  const std::string op =
      b.chance(0.25) ? b.draw().pick(b.ops.binary)->name
                     : b.op_among({"add", "sub", "mul", "div", "maximum", "minimum", "pow"});
  if (!b.has(op)) throw Unsuitable();
  return on_either_side(b, op, x, second_operand(b, x));
}

Node clip(GraphBuilder& b, const Node& x) {
  const double unit = is_float(x.dtype) ? 0.5 : 1;
  const double low = unit * static_cast<double>(b.between(-3, 1));
  const double high = low + unit * static_cast<double>(b.one_of({1, 2, 4, 12}));
  Application step{"clip", {x}, {{"min", low}, {"max", high}}};
  if (b.chance(0.3)) step.attributes.erase(step.attributes.begin() + b.between(0, 1));
  return b.apply(step);
}

Node select(GraphBuilder& b, const Node& x) {
  Node condition = b.chance(0.3) ? b.parameter({DType::boolean, b.broadcasting_to(x.shape)}, {0, 1})
                                 : b.apply({b.op_among({"greater", "less", "greater_equal",
                                                        "less_equal", "equal", "not_equal"}),
                                            {x, second_operand(b, x)}});
  if (b.has("logical_not") && b.chance(0.2)) condition = b.apply({"logical_not", {condition}});
  const Node other = second_operand(b, x);
  return b.chance(0.5) ? b.apply({"where", {condition, x, other}})
                       : b.apply({"where", {condition, other, x}});
}

Node cast(GraphBuilder& b, const Node& x) {
  Node converted = x.dtype == b.dtype ? cast_to_any(b, x) : cast_to(b, x, b.dtype);
  if (b.chance(0.2)) converted = cast_to_any(b, converted);
  if (converted.dtype == b.dtype || b.chance(0.3)) return converted;
  if (b.chance(0.4)) converted = binary(b, converted);
  return cast_to(b, converted, b.dtype);
}

Quantization any_quantization(GraphBuilder& b, const Node& x) {
  if (!b.has("quantize") || !is_float(x.dtype)) throw Unsuitable();
  const DType levels = b.one_of({DType::int8, DType::uint8});
  // Some steps are too fine for the values, which then saturate.
  const double step = b.one_of({0.02, 0.05, 0.1, 0.0625, 0.25, 0.011});
  const double zero =
      (levels == DType::uint8 ? 128 : 0) + b.one_of({0.0, 0.0, -128.0, 5.0, -20.0, 100.0});
  if (x.rank() == 0 || b.chance(0.75))
    return {constant(b, {x.dtype, {}}, step, step), constant(b, {levels, {}}, zero, zero), Null{}};
  const int64_t axis = b.between(0, x.rank() - 1);
  const Shape channels{x.shape[axis]};
  return {constant(b, {x.dtype, channels}, 0.02, 0.25), constant(b, {levels, channels}, zero, zero),
          axis};
}

Node requantize_as(GraphBuilder& b, const Node& x, Quantization how) {
  const double step = how.scale.span.high;
  const Span span = within(std::min(x.span.reach() + step, 255 * step));
  const Node levels = b.apply({"quantize", {x, how.scale, how.zero_point}, {{"axis", how.axis}}});
  if (b.chance(0.1)) how.scale = constant(b, how.scale, step / 2, step / 2);
  return b.apply({"dequantize", {levels, how.scale, how.zero_point}, {{"axis", how.axis}}, span});
}

Node requantize(GraphBuilder& b, const Node& x) {
  return requantize_as(b, x, any_quantization(b, x));
}

}  // namespace opconform::moves
