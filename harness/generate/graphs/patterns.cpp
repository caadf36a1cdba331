#include "harness/generate/graphs/patterns.hpp"

namespace opconform::patterns {
namespace {

using moves::Move;

constexpr int64_t kTriesPerMove = 6;

Node image(GraphBuilder& b) {
  const int64_t height = b.between(3, 8);
  Shape shape{b.one_of({1, 1, 2}), b.one_of({1, 2, 3, 4, 4, 8}), height,
              b.chance(0.6) ? height : b.between(3, 8)};
  for (int64_t& extent : std::span(shape).subspan(1)) extent = b.or_common(extent);
  return b.input(shape);
}

Node epilogue(GraphBuilder& b, const Node& x) {
  using namespace moves;
  return chain(b, x, b.one_of({1, 2, 2, 3, 4}),
               {bias, bias, bias, scale, scale, activation, activation, activation, residual});
}

}  // namespace

Node input_with_specials(GraphBuilder& b, const Shape& shape, double share) {
  if (!is_float(b.dtype) || b.graph.subject.direction == Direction::backward || !b.chance(share))
    return b.input(shape);
  return b.add_input(
      {{b.dtype, shape}, {"spot", {0.5, b.one_of({kNaN, kNaN, kInfinity, -kInfinity})}}},
      within(4));
}

Node chain(GraphBuilder& b, Node x, int64_t count, std::initializer_list<Move> kinds) {
  for (int64_t tries = count * kTriesPerMove; tries > 0 && count > 0; --tries) {
    const std::optional<Node> next = b.attempt([&] { return b.one_of(kinds)(b, x); });
    x = next.value_or(x);
    count -= next ? 1 : 0;
  }
  return x;
}

Node any_chain(GraphBuilder& b, Node x, int64_t count) {
  using namespace moves;
  return chain(b, std::move(x), count,
               {activation, activation, unary,   unary,    unary,  binary, binary,     binary,
                binary,     bias,       scale,   residual, clip,   select, cast,       view,
                view,       view,       view,    view,     reduce, reduce, along_axis, normalise,
                batch_norm, product,    product, convolve, pool});
}

Node random_steps(GraphBuilder& b) {
  Shape shape = b.shape(b.one_of({0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4}));
  if (!shape.empty() && b.chance(0.05)) shape[b.between(0, std::ssize(shape) - 1)] = 0;
  // Long enough for a vectorised loop with a tail.
  if (shape.size() == 1 && b.chance(0.5)) shape = {b.between(60, 600)};
  Node x = input_with_specials(b, shape, 0.03);
  for (int64_t steps = b.one_of({2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 10}); steps > 0; --steps) {
    if (b.chance(0.25)) x = b.draw().pick(b.nodes);
    x = any_chain(b, x, 1);
  }
  return x;
}

Node product_with_epilogue(GraphBuilder& b) {
  using namespace moves;
  Node x = b.input(b.shape(b.one_of({1, 2, 2, 2, 2, 3, 3, 4})));
  if (b.chance(0.4))
    x = chain(b, x, 1, {scale, transpose, transpose, activation, reshape, bias, slice, pad, unary});
  x = product(b, x);
  if (b.chance(0.2)) x = chain(b, x, 1, {transpose, reshape, batch_norm, product, cast});
  x = epilogue(b, x);
  return b.chance(0.25) ? chain(b, x, 1, {product, normalise, reduce, along_axis}) : x;
}

Node convolution_with_norm(GraphBuilder& b) {
  using namespace moves;
  Node x =
      b.chance(0.15) ? b.input(Shape{b.between(1, 2), b.between(1, 4), b.between(3, 9)}) : image(b);
  if (b.chance(0.4))
    x = chain(b, x, 1, {pad, pad, pad, crop, scale, bias, batch_norm, activation, transpose});
  x = convolve(b, x);
  if (b.chance(0.15)) x = chain(b, x, 1, {activation, bias, scale, transpose});
  if (b.chance(0.55)) x = chain(b, x, 1, {batch_norm});
  if (b.chance(0.75)) x = epilogue(b, x);
  return b.chance(0.25) ? chain(b, x, 1, {pool, convolve, reduce}) : x;
}

Node quantized(GraphBuilder& b) {
  using namespace moves;
  const bool is_image = b.chance(0.4);
  Node x = is_image ? image(b) : b.input(b.shape(b.between(2, 3)));
  const Quantization first = any_quantization(b, x);
  if (b.chance(0.85)) x = requantize_as(b, x, first);
  const size_t inputs = b.graph.inputs.size();
  const auto steps = std::ssize(b.graph.steps);
  x = is_image ? chain(b, x, 1, {convolve, convolve, convolve, pool, pool, pad, activation})
               : chain(b, x, 1,
                       {product, product, activation, activation, clip, view, view, transpose,
                        unsqueeze, residual, along_axis, requantize});
  const bool has_weights =
      std::ssize(b.graph.steps) == steps + 1 && b.graph.steps.back().spec->op->work &&
      b.graph.steps.back().spec->name != "addmm" && b.graph.inputs.size() > inputs;
  if (has_weights) {
    // The weights become levels with a scale of their own.
    GraphStep reader = b.graph.steps.back();
    b.graph.steps.pop_back();
    b.nodes.pop_back();
    const Shape shape = b.graph.inputs[inputs].shape;
    const bool per_channel = is_image && b.chance(0.5);
    const Node levels = constant(b, {DType::int8, shape}, -63, 63);
    const double zero = b.chance(0.7) ? 0 : 7;
    const int64_t axis = reader.spec->name.starts_with("conv_transpose") ? 1 : 0;
    const Shape scales = per_channel ? Shape{shape[axis]} : Shape{};
    Application step{reader.spec->name, {}, reader.attributes.entries(), x.span};
    const Node dequantized = b.apply({"dequantize",
                                      {levels, constant(b, {b.dtype, scales}, 0.004, 0.008),
                                       constant(b, {DType::int8, scales}, zero, zero)},
                                      {{"axis", per_channel ? AttributeValue(axis) : Null{}}}});
    const auto named = [&](const std::string& name) -> std::optional<Node> {
      const auto node = std::ranges::find(b.nodes, name, &Node::name);
      return node == b.nodes.end() ? std::nullopt : std::optional(*node);
    };
    step.inputs = {named(reader.inputs[0]), dequantized};
    x = b.apply(step);
  }
  if (b.chance(0.4)) x = chain(b, x, 1, {activation, activation, clip, bias});
  // An op between equal quantizations may run on the levels themselves.
  if (b.chance(0.3)) return requantize_as(b, x, first);
  return b.chance(0.75) ? requantize(b, x) : x;
}

Node norm_with_epilogue(GraphBuilder& b) {
  using namespace moves;
  const int64_t length = b.or_common(b.one_of({4, 5, 8, 16}));
  Shape shape{b.chance(0.5) ? length : b.between(1, 6), length};
  if (b.chance(0.3)) shape.insert(shape.begin(), b.or_common(b.between(1, 3)));
  Node x = b.input(shape);
  if (b.chance(0.3)) x = chain(b, x, 1, {residual, residual, bias, cast});
  x = chain(b, x, 1, {normalise, normalise, normalise, along_axis});
  return chain(b, x, b.between(1, 2), {scale, scale, scale, bias, activation, product});
}

Node residual_block(GraphBuilder& b) {
  using namespace moves;
  Node x = b.chance(0.5) ? image(b) : b.input(b.shape(b.between(2, 3)));
  if (b.chance(0.6)) x = chain(b, x, 1, {activation, activation, bias, layer_of_same_shape});
  Node y = layer_of_same_shape(b, x);
  if (b.chance(0.4)) y = chain(b, y, 1, {bias, batch_norm, activation});
  y = b.chance(0.7) ? b.apply({"add", {y, x}}) : b.apply({"add", {x, y}});
  if (b.chance(0.5)) y = chain(b, y, 1, {activation, activation, normalise});
  // A later reader forbids summing into the shortcut's memory.
  return b.chance(0.4) ? b.apply({b.op_among({"add", "mul", "sub"}), {y, x}}) : y;
}

Node updates(GraphBuilder& b) {
  using namespace moves;
  Node x = b.input(b.shape(b.between(1, 3)));
  if (b.chance(0.3)) x = any_chain(b, x, 1);
  const Node updated = update(b, x);
  // What it held before may still be needed.
  if (b.chance(0.2)) return b.apply({b.op_among({"add", "sub"}), {updated, x}});
  return chain(b, updated, 1, {reduce, reduce, reduce, update, view, product, activation});
}

Node views(GraphBuilder& b) {
  using namespace moves;
  Node x = b.input(b.shape(b.between(2, 4)));
  if (b.chance(0.3)) x = any_chain(b, x, 1);
  x = chain(b, x, b.between(1, 2), {transpose, transpose, reshape, view, view});
  if (b.chance(0.3)) x = chain(b, x, 1, {activation, unary, binary, bias, residual});
  x = chain(b, x, 1,
            {transpose, reshape, reshape, view, view, reduce, reduce, product, along_axis});
  return b.chance(0.4) ? chain(b, x, 1, {view, reduce, binary, product}) : x;
}

Node pool_into_reduction(GraphBuilder& b) {
  using namespace moves;
  Node x = image(b);
  if (b.chance(0.5)) x = chain(b, x, 1, {pad, pad, pad, activation, scale, unary, transpose});
  x = pool(b, x);
  if (b.chance(0.5))
    x = chain(b, x, 1, {reshape, reshape, reshape, activation, scale, pool, transpose});
  return chain(b, x, b.between(1, 2), {reduce, reduce, reduce, bias, product});
}

Node siblings(GraphBuilder& b) {
  using namespace moves;
  Node x = b.chance(0.2) ? image(b) : b.input(b.shape(b.between(2, 3)));
  if (b.chance(0.4)) x = any_chain(b, x, 1);
  const Move move =
      b.one_of<Move>({product, product, convolve, pool, reduce, reduce, along_axis, clip,
                      activation, bias, scale, slice, transpose, normalise, cast, binary});
  Node first = move(b, x);
  const GraphStep step = b.graph.steps.back();
  const auto swapped = [&] {
    const auto other = std::ranges::find(b.nodes, step.inputs.back(), &Node::name);
    if (step.inputs.size() != 2 || other == b.nodes.end()) throw Unsuitable();
    return b.apply({step.spec->name, {*other, x}, step.attributes.entries()});
  };
  const std::optional<Node> mirrored = b.chance(0.3) ? b.attempt(swapped) : std::nullopt;
  const Node second = mirrored ? *mirrored : move(b, x);
  if (b.chance(0.4)) first = chain(b, first, 1, {activation, bias, scale});
  const auto joined = [&] {
    const std::string op = b.op_among({"add", "sub", "mul", "concat"});
    Application join{op, {first, second}};
    if (op == "concat") join.attributes.emplace_back("axis", any_axis(b, first));
    return b.apply(join);
  };
  return b.chance(0.6) ? b.attempt(joined).value_or(second) : second;
}

}  // namespace opconform::patterns
