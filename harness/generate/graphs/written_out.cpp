#include <numeric>

#include "harness/generate/graphs/patterns.hpp"

namespace opconform::patterns {
namespace {

/// The chance of each single change that makes a near miss.
constexpr double kNearMiss = 0.12;

Node floats(GraphBuilder& b, const Shape& shape) {
  if (!is_float(b.dtype)) throw Unsuitable();
  const Node x = b.input(shape);
  return b.chance(0.2) ? chain(b, x, 1, {moves::residual, moves::bias, moves::scale}) : x;
}

Node about(GraphBuilder& b, double value) {
  return b.number(b.dtype, b.chance(kNearMiss) ? value * b.one_of({0.5, 2.0, 1.25}) : value);
}

Node reduced(GraphBuilder& b, const char* op, const Node& x, int64_t axis) {
  // Without its axis, the result for a square matrix still broadcasts, but along the other one.
  const bool is_square = x.rank() == 2 && x.shape[0] == x.shape[1];
  const bool keeps_axis = !is_square || !b.chance(2 * kNearMiss);
  return b.apply({op, {x}, {{"axes", Shape{axis}}, {"keepdims", keeps_axis}}});
}

/// The last axis, or in a near miss the one before.
int64_t usual_axis(GraphBuilder& b) { return b.chance(kNearMiss) ? -2 : -1; }

Shape rows(GraphBuilder& b) {
  const int64_t length = b.one_of({4, 5, 8, 8, 16, 33});
  Shape shape{length <= 8 && b.chance(0.5) ? length : b.between(4, 6), length};
  if (b.chance(0.5)) shape.insert(shape.begin(), b.between(1, 3));
  return shape;
}

Node masked(GraphBuilder& b, const Node& scores) {
  Shape shape{scores.shape.end() - 2, scores.shape.end()};
  if (b.chance(0.4)) shape.front() = 1;
  if (scores.rank() == 4 && b.chance(0.5)) shape.insert(shape.begin(), {scores.shape[0], 1});
  const bool is_forward = b.graph.subject.direction == Direction::forward;
  const double hidden = is_forward ? b.one_of({-kInfinity, -kInfinity, -10000.0}) : -10000;
  const char* pattern = b.one_of({"band", "leading", "trailing"});
  const Values values{pattern, {pattern == std::string("band") ? 1 : 0.5, hidden, 0}};
  const bool is_constant = b.chance(0.3);
  if (b.has("where") && b.chance(0.35)) {
    const Node seen = b.add_input({{DType::boolean, shape}, values}, {0, 1}, is_constant);
    return b.apply({"where", {seen, scores, b.number(b.dtype, hidden)}, {}, scores.span});
  }
  const Node mask =
      b.chance(0.3) ? b.input(shape) : b.add_input({{b.dtype, shape}, values}, {}, is_constant);
  if (is_constant || b.graph.inputs.back().values == values) b.graph.inputs.back().wanted = false;
  return b.apply({"add", {scores, mask}});
}

}  // namespace

Node attention(GraphBuilder& b) {
  if (!is_float(b.dtype)) throw Unsuitable();
  Shape shape = b.chance(0.6) ? Shape{b.between(1, 2), b.between(1, 3)} : Shape{b.between(1, 3)};
  const int64_t keys = b.or_common(b.one_of({2, 4, 4, 5, 8, 17}));
  shape.back() = b.or_common(shape.back());
  const int64_t depth = b.one_of({4, 4, 8, 16});
  shape.insert(shape.end(), {keys, depth});
  Shape of_queries = shape;
  if (b.chance(0.4)) of_queries.end()[-2] = b.between(1, keys);
  // Projections leave the positions before the heads.
  const bool positions_first = shape.size() == 4 && b.has("transpose") && b.chance(0.4);
  const auto operand = [&](Shape wanted, Span span, Shape order) {
    if (positions_first) {
      std::swap(wanted[1], wanted[2]);
      for (int64_t& axis : order) axis = axis == 1 || axis == 2 ? 3 - axis : axis;
    }
    const Node x = b.input(wanted, span);
    return std::ranges::is_sorted(order) ? x : b.apply({"transpose", {x}, {{"perm", order}}});
  };
  Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  Node q = operand(of_queries, within(1.5), order);
  const Node v = operand(shape, within(2), order);
  const bool by_a_step = b.has("transpose") && b.chance(0.6);
  if (by_a_step) std::swap(order.end()[-1], order.end()[-2]);
  const Node k = operand(shape, within(1.5), order);
  const double root = depth == 4 ? 2 : depth == 8 ? 2.828427 : 4;
  const auto scaled = [&](const Node& x) {
    return b.chance(0.5) ? b.apply({"div", {x, about(b, root)}})
                         : b.apply({"mul", {x, about(b, depth == 8 ? 0.353553 : 1 / root)}});
  };
  const int64_t place_of_scale = b.between(0, 7);
  if (place_of_scale == 0) q = scaled(q);
  Node scores = b.apply({"matmul", {q, k}, {{"transpose_y", !by_a_step}}});
  if (place_of_scale > 2) scores = scaled(scores);
  const int64_t axis = usual_axis(b);
  // Along another axis, a mask would hide whole rows.
  if (axis == -1 && b.chance(0.55)) scores = masked(b, scores);
  if (place_of_scale == 1) scores = scaled(scores);
  Node weights = b.apply({"softmax", {scores}, {{"axis", axis}}});
  if (b.chance(kNearMiss)) weights = chain(b, weights, 1, {moves::scale, moves::cast});
  const Node result = b.apply({"matmul", {weights, v}});
  return b.chance(0.3) ? chain(b, result, 2, {moves::transpose, moves::reshape}) : result;
}

Node norm(GraphBuilder& b) {
  const Node x = floats(b, rows(b));
  const int64_t axis = usual_axis(b);
  const Node centred = b.chance(0.6) ? b.apply({"sub", {x, reduced(b, "mean", x, axis)}}) : x;
  const Node& base = b.chance(kNearMiss) ? x : centred;
  const Span of_squares{0, base.span.reach() * base.span.reach()};
  const std::string how = b.op_among({"square", "mul", "pow", "pow"});
  Application squaring{how, {base}, {}, of_squares};
  if (how != "square")
    squaring.inputs.emplace_back(how == "mul" ? base
                                              : b.number(b.dtype, b.chance(kNearMiss) ? 4 : 2));
  const Node variance =
      reduced(b, "mean", b.apply(squaring), b.chance(kNearMiss) ? -3 - axis : axis);
  const Node epsilon = b.number(b.dtype, b.one_of({1e-5, 1e-3, 0.25, 0.25}));
  const Span of_root{0.01, 5};
  Node y;
  if (b.chance(kNearMiss)) {
    const Node root = b.apply({"sqrt", {variance}, {}, of_root});
    y = b.apply({"div", {centred, b.apply({"add", {root, epsilon}})}, {}, within(6)});
  } else {
    const bool divides = !b.has("rsqrt") || b.chance(0.5);
    const Node root =
        b.apply({divides ? "sqrt" : "rsqrt", {b.apply({"add", {variance, epsilon}})}, {}, of_root});
    y = b.apply({divides ? "div" : "mul", {centred, root}, {}, within(6)});
  }
  const auto per_column = [&](Span span) {
    return b.parameter(
        {b.dtype, b.chance(kNearMiss) ? b.broadcasting_to(x.shape) : Shape{x.shape.back()}}, span);
  };
  if (b.chance(0.8)) y = b.apply({"mul", {y, per_column({0.5, 1.5})}});
  return b.chance(0.6) ? b.apply({b.chance(kNearMiss) ? "sub" : "add", {y, per_column(within(1))}})
                       : y;
}

Node softmax(GraphBuilder& b) {
  const Node x = floats(b, rows(b));
  const int64_t axis = usual_axis(b);
  const Node shifted =
      b.chance(0.7) ? b.apply({"sub", {x, reduced(b, "max", x, axis)}, {}, Span{-5, 0}}) : x;
  const Node terms = b.apply({"exp", {shifted}});
  const Node total = reduced(b, "sum", terms, b.chance(kNearMiss) ? -3 - axis : axis);
  return b.chance(0.7) ? b.apply({"div", {terms, total}, {}, Span{0, 1}})
                       : b.apply({"sub", {shifted, b.apply({"log", {total}})}});
}

Node smooth_activation(GraphBuilder& b) {
  Node x = floats(b, b.shape(b.between(1, 3)));
  if (b.chance(0.3)) x = chain(b, x, 1, {moves::product, moves::bias});
  const auto times = [&](const Node& y, double factor) {
    return b.apply({"mul", {y, about(b, factor)}});
  };
  const auto plus = [&](const Node& y, double term) {
    return b.apply({"add", {y, about(b, term)}});
  };
  // In a near miss, what is gated is not what makes the gate.
  const auto gated = [&](const Node& gate) {
    return b.apply({"mul", {b.chance(kNearMiss) ? b.input(x) : x, gate}});
  };
  switch (b.between(0, 4)) {
    case 0:
      return times(gated(plus(b.apply({"erf", {b.apply({"div", {x, about(b, 1.414214)}})}}), 1)),
                   0.5);
    case 1: {
      const Node cube = b.apply({"mul", {b.apply({"mul", {x, x}}), x}});
      const Node inner = times(b.apply({"add", {x, times(cube, 0.044715)}}), 0.797885);
      return times(gated(plus(b.apply({"tanh", {inner}}), 1)), 0.5);
    }
    case 2:
      return gated(b.apply({"sigmoid", {b.chance(0.5) ? x : times(x, 1.702)}}));
    case 3:
      return gated(b.apply({"tanh", {b.apply({"softplus", {x}})}}));
    default: {
      const Node ramp =
          b.apply({"clip", {plus(x, 3)}, {{"min", 0.0}, {"max", b.chance(kNearMiss) ? 4.0 : 6.0}}});
      return b.apply({"div", {gated(ramp), about(b, 6)}});
    }
  }
}

}  // namespace opconform::patterns
