#include <numeric>

#include "harness/generate/graphs/moves.hpp"

namespace opconform::moves {
namespace {

int64_t extent_along(const Node& x, int64_t axis) { return x.shape[(axis + x.rank()) % x.rank()]; }

Node sliced(GraphBuilder& b, const Node& x, int64_t axis, int64_t start, int64_t end,
            int64_t step = 1) {
  return b.apply({"slice",
                  {x},
                  {{"starts", Shape{start}},
                   {"ends", Shape{end}},
                   {"axes", Shape{axis}},
                   {"steps", Shape{step}}}});
}

Node squeeze(GraphBuilder& b, const Node& x) {
  const auto one = std::ranges::find(x.shape, 1);
  if (one == x.shape.end()) throw Unsuitable();
  return b.apply(
      {"squeeze", {x}, {{"axes", b.chance(0.3) ? Shape{} : Shape{one - x.shape.begin()}}}});
}

Node broadcast(GraphBuilder& b, const Node& x) {
  Shape shape = x.shape;
  for (int64_t& extent : shape) extent = extent == 1 && b.chance(0.7) ? b.between(2, 4) : extent;
  if (shape == x.shape || b.chance(0.3)) shape.insert(shape.begin(), b.between(1, 3));
  return b.apply({"broadcast_to", {x}, {{"shape", shape}}});
}

Node flip(GraphBuilder& b, const Node& x) {
  return b.apply({"flip", {x}, {{"axes", Shape{any_axis(b, x)}}}});
}

Node tile(GraphBuilder& b, const Node& x) {
  Shape repeats(x.rank());
  for (int64_t& count : repeats) count = b.between(1, 2);
  return b.apply({"tile", {x}, {{"repeats", repeats}}});
}

Node gather(GraphBuilder& b, const Node& x) {
  const int64_t axis = any_axis(b, x);
  const auto last = static_cast<double>(extent_along(x, axis) - 1);
  if (last < 0) throw Unsuitable();
  const Shape shape = b.chance(0.3) ? Shape{} : Shape{b.between(1, 5)};
  return b.apply({"gather", {x, b.parameter({DType::int64, shape}, {0, last})}, {{"axis", axis}}});
}

Node triangle(GraphBuilder& b, const Node& x) {
  return b.apply({b.op_among({"tril", "triu"}), {x}, {{"k", b.between(-1, 1)}}});
}

}  // namespace

int64_t any_axis(GraphBuilder& b, const Node& x) {
  if (x.rank() == 0) throw Unsuitable();
  return b.between(-x.rank(), x.rank() - 1);
}

Node transpose(GraphBuilder& b, const Node& x) {
  if (x.rank() < 2) throw Unsuitable();
  Shape order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 1], order[x.rank() - 2]);
  // Any other order may come instead, even the one that moves nothing.
  for (int64_t i = b.chance(x.rank() == 2 ? 0.6 : 0.3) ? 0 : x.rank() - 1; i > 0; --i)
    std::swap(order[i], order[b.between(0, i)]);
  return b.apply({"transpose", {x}, {{"perm", order}}});
}

Node reshape(GraphBuilder& b, const Node& x) {
  if (x.rank() > 1 && b.has("flatten") && b.chance(0.25)) {
    const int64_t first = b.between(0, x.rank() - 2);
    return b.apply({"flatten",
                    {x},
                    {{"start_axis", first}, {"end_axis", b.between(first + 1, x.rank() - 1)}}});
  }
  Shape shape = x.shape;
  const auto at = shape.begin() + (shape.empty() ? 0 : b.between(0, x.rank() - 1));
  const int64_t kind = b.between(0, 3);
  if (shape.empty()) {
    shape = {1};
  } else if (kind == 0 && x.rank() > 1) {
    // The shape of a transpose, with the elements left in their order.
    std::swap(*at, at + 1 == shape.end() ? shape.front() : at[1]);
  } else if (kind == 1 && at + 1 != shape.end()) {
    at[1] *= *at;
    shape.erase(at);
  } else {
    const int64_t factor = *at % 2 == 0 ? 2 : *at % 3 == 0 ? 3 : 1;
    *at /= factor;
    shape.insert(at + b.between(0, 1), factor);
  }
  if (element_count(shape) > 0 && b.chance(0.5)) shape.front() = -1;
  return b.apply({"reshape", {x}, {{"shape", shape}}});
}

Node slice(GraphBuilder& b, const Node& x) {
  const int64_t axis = any_axis(b, x);
  const int64_t extent = extent_along(x, axis);
  const int64_t step = b.one_of({1, 1, 1, 2, 2, -1, 3});
  int64_t start = b.chance(0.4) ? 0 : b.between(0, extent / 2);
  int64_t end = b.chance(0.5) ? extent : b.between(std::min(start + 1, extent), extent);
  if (step < 0) std::tie(start, end) = std::pair(end - 1, start - extent - 1);
  return sliced(b, x, axis, start, end, step);
}

Node crop(GraphBuilder& b, const Node& x) {
  if (x.rank() < 3) throw Unsuitable();
  const int64_t axis = b.between(2, x.rank() - 1);
  const int64_t start = b.between(0, 1);
  return sliced(b, x, axis, start, x.shape[axis] - b.between(1 - start, 1));
}

Node update(GraphBuilder& b, const Node& x) {
  const int64_t axis = any_axis(b, x);
  const int64_t extent = extent_along(x, axis);
  if (extent < 2) throw Unsuitable();
  const int64_t length = b.between(1, extent - 1);
  const int64_t start = b.between(0, extent - length);
  TensorType part = x;
  part.shape[(axis + x.rank()) % x.rank()] = length;
  // A slice of x itself may overlap the one that it replaces.
  const int64_t from = b.chance(0.4) ? start : b.between(0, extent - length);
  Node source = b.chance(0.6) ? sliced(b, x, axis, from, from + length) : b.input(part);
  if (b.chance(0.4)) source = b.one_of<Move>({activation, bias, scale})(b, source);
  return b.apply(
      {"slice_scatter", {x, source}, {{"axis", axis}, {"start", start}, {"end", start + length}}});
}

Node unsqueeze(GraphBuilder& b, const Node& x) {
  return b.apply({"unsqueeze", {x}, {{"axes", Shape{b.between(-x.rank() - 1, x.rank())}}}});
}

Node pad(GraphBuilder& b, const Node& x) {
  if (x.rank() == 0) throw Unsuitable();
  Shape before(x.rank());
  Shape after(x.rank());
  const bool is_even = b.chance(0.6);
  for (int64_t axis = x.rank() > 2 && b.chance(0.85) ? 2 : 0; axis < x.rank(); ++axis) {
    before[axis] = b.one_of({0, 1, 1, 2});
    after[axis] = is_even ? before[axis] : b.between(0, 2);
  }
  Application step{"pad", {x}, {{"before", before}, {"after", after}}};
  if (b.chance(0.2)) {
    step.attributes.emplace_back(
        "mode", b.draw().pick(b.ops.catalogue.at("pad").attribute("mode")->values));
  } else if (b.chance(0.3)) {
    step.attributes.emplace_back("value", b.one_of({1.0, -1.0}));
  }
  return b.apply(step);
}

Node concat(GraphBuilder& b, const Node& x) {
  const int64_t axis = any_axis(b, x);
  const bool stacks = b.has("stack") && b.chance(0.2);
  Application step{stacks ? "stack" : "concat", {x}, {{"axis", axis}}};
  for (int64_t more = b.between(1, 2); more > 0; --more) {
    Node other = b.draw().pick(b.nodes);
    if (TensorType(other) != x) {
      TensorType type = x;
      if (!stacks) type.shape[(axis + x.rank()) % x.rank()] = b.one_of({0, 1, 1, 2, 3, 4});
      other = b.input(type);
    }
    step.inputs.insert(b.chance(0.5) ? step.inputs.begin() : step.inputs.end(), other);
  }
  return b.apply(step);
}

Node split(GraphBuilder& b, const Node& x) {
  const int64_t axis = any_axis(b, x);
  const int64_t extent = extent_along(x, axis);
  if (extent < 2) throw Unsuitable();
  const int64_t first = b.chance(0.5) ? extent / 2 : b.between(1, extent - 1);
  std::vector<Node> parts =
      b.apply_for_all({"split", {x}, {{"sizes", Shape{first, extent - first}}, {"axis", axis}}});
  if (b.chance(0.5)) std::swap(parts[0], parts[1]);
  if (b.chance(0.3))
    return b.apply(
        {"concat", {parts[0], parts[1]}, {{"axis", b.chance(0.7) ? axis : any_axis(b, x)}}});
  return 2 * first == extent && b.chance(0.5)
             ? b.apply({"mul", {activation(b, parts[0]), parts[1]}})
             : parts[0];
}

Node view(GraphBuilder& b, const Node& x) {
  return b.one_of<Move>({transpose, transpose, transpose, transpose, reshape, reshape,  reshape,
                         slice,     slice,     pad,       concat,    concat,  split,    unsqueeze,
                         squeeze,   broadcast, flip,      tile,      gather,  triangle, update})(b,
                                                                                                 x);
}

}  // namespace opconform::moves
