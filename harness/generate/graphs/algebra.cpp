#include "harness/generate/graphs/patterns.hpp"

namespace opconform::patterns {
namespace {

using moves::Move;

/// An op with a number that it nearly ignores, or that lets it be replaced by another op.
Node with_telling_number(GraphBuilder& b, const Node& x) {
  const std::string op =
      b.op_among({"add", "sub", "mul", "div", "pow", "pow", "maximum", "minimum"});
  const double value = b.one_of({0.0, 1.0, 1.0, -1.0, 2.0, 0.5, -0.5, 3.0, 1.01});
  Node number = b.number(x.dtype, value);
  // A neutral operand may still broadcast the result.
  if (b.chance(0.15)) {
    b.graph.inputs.back().shape = number.shape = Shape(x.rank() + 1, 1);
  }
  const bool is_first = b.chance(0.3);
  if (op == "pow" && !is_first && (value == 2 || value == 3) && x.span.reach() <= 6)
    return b.apply({op, {x, number}, {}, within(std::pow(x.span.reach(), value))});
  return is_first ? b.apply({op, {number, x}}) : b.apply({op, {x, number}});
}

Node near_inverses(GraphBuilder& b, const Node& x) {
  using Pair = std::pair<const char*, const char*>;
  const auto [first, second] = b.one_of<Pair>({{"exp", "log"},
                                               {"log", "exp"},
                                               {"square", "sqrt"},
                                               {"sqrt", "square"},
                                               {"neg", "neg"},
                                               {"neg", "abs"},
                                               {"abs", "neg"},
                                               {"neg", "relu"},
                                               {"relu", "relu"},
                                               {"relu", "abs"},
                                               {"reciprocal", "reciprocal"},
                                               {"sqrt", "reciprocal"},
                                               {"sigmoid", "log"},
                                               {"neg", "exp"},
                                               {"floor", "ceil"},
                                               {"neg", "floor"},
                                               {"softmax", "log"},
                                               {"abs", "sign"}});
  const Node inner = b.apply({first, {x}});
  // These are sound although the estimate of the inner result reaches zero.
  const bool is_sound = inner.span.low == 0 && x.span.reach() <= 4 &&
                        (first == std::string("square") || first == std::string("softmax"));
  return b.apply({second, {inner}, {}, is_sound ? std::optional(within(10)) : std::nullopt});
}

/// A search may look through a function that keeps order, but not through one that makes ties.
Node search_after_function(GraphBuilder& b, const Node& x) {
  const Node y = b.apply({b.op_among({"relu", "floor", "sign", "neg", "exp", "tanh"}), {x}});
  return b.apply({b.op_among({"argmax", "argmin", "max", "min"}), {y}});
}

Node with_itself(GraphBuilder& b, const Node& x) {
  return b.apply(
      {b.op_among({"sub", "div", "mul", "add", "maximum", "equal", "not_equal"}), {x, x}});
}

Node twice(GraphBuilder& b, const Node& x) {
  using namespace moves;
  const Move move = b.one_of<Move>({clip, clip, cast, bias, scale, reduce, slice, pad, transpose,
                                    transpose, reshape, concat, select});
  return move(b, move(b, x));
}

}  // namespace

Node algebra(GraphBuilder& b) {
  using namespace moves;
  const Shape shape = b.shape(b.between(1, 3));
  const Node x = b.chance(0.25) ? b.input(shape, {0.25, 3}) : input_with_specials(b, shape, 0.25);
  return chain(b, x, b.one_of({1, 2, 2, 3}),
               {with_telling_number, with_telling_number, with_telling_number, near_inverses,
                near_inverses, with_itself, search_after_function, twice, twice, twice, twice, cast,
                clip, activation, select, reduce, scale, bias});
}

Node identity_on_special_values(GraphBuilder& b) {
  if (!is_float(b.dtype) || b.graph.subject.direction == Direction::backward) throw Unsuitable();
  const Values special{"data", {kNaN, kInfinity, -kInfinity, -0.0, 0.0, 1.5, -0.75}};
  Node x = b.add_input({{b.dtype, {std::ssize(special.arguments)}}, special}, within(2));
  if (b.chance(0.3)) x = b.apply({b.op_among({"neg", "abs", "ceil"}), {x}});
  const std::string op = b.op_among({"add", "add", "sub", "mul", "mul", "div", "maximum"});
  const double value = op == "div" ? b.one_of({1.0, -1.0}) : b.one_of({0.0, 0.0, 0.0, 1.0, -1.0});
  const Node number =
      moves::constant(b, {b.dtype, b.chance(0.7) ? Shape{} : x.shape}, value, value);
  const Node other = b.chance(0.1) ? x : number;
  const Node y = op == "div" || b.chance(0.7) ? b.apply({op, {x, other}, {}, within(4)})
                                              : b.apply({op, {other, x}, {}, within(4)});
  // Of these ops only the sign of a zero that they give is fixed, and a reciprocal shows it.
  if (op != "maximum" && b.chance(0.5)) return b.apply({"reciprocal", {y}, {}, within(4)});
  return b.apply({b.op_among({"neg", "abs", "square"}), {y}, {}, within(16)});
}

}  // namespace opconform::patterns
