#include <algorithm>
#include <array>

#include "claims.hpp"

namespace ggml_device {
namespace {

constexpr const char* kStored = "float32 float16 bfloat16 int32";

// ggml's number for an axis of the first input.
int dimension(Graph& g, int64_t axis) {
  const size_t rank = std::max<size_t>(g.shape(0).size(), 1);
  return static_cast<int>(rank - 1 - resolved(axis, rank));
}

Outputs reshape(Graph& g) {
  Shape shape = g.attribute("shape").integers();
  std::ranges::replace(shape, -1, -product(g.shape(0)) / product(shape));
  return {{g.reshaped(g.view(0), shape), shape}};
}

Outputs transpose(Graph& g) {
  Shape order = g.attribute("perm").integers();
  for (int64_t& axis : order) axis = static_cast<int64_t>(resolved(axis, order.size()));
  Node result = ggml_cont(g, g.permuted(g.dense(0), order));
  return {{result, shape_of(result, order.size())}};
}

// A view, whose rows must be dense. So it has no step along the last axis.
Outputs slice(Graph& g) {
  Node x = g.dense(0);
  std::array<int64_t, GGML_MAX_DIMS> ne{x->ne[0], x->ne[1], x->ne[2], x->ne[3]};
  std::array<size_t, GGML_MAX_DIMS> nb{x->nb[0], x->nb[1], x->nb[2], x->nb[3]};
  size_t offset = 0;
  const Shape axes = g.attribute("axes").integers();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int along = dimension(g, axes[i]);
    const auto end_named = [&](const char* name) {
      const int64_t end = g.attribute(name).integers()[i];
      return std::clamp<int64_t>(end < 0 ? end + ne.at(along) : end, 0, ne.at(along));
    };
    offset += end_named("starts") * nb.at(along);
    ne.at(along) = std::max<int64_t>(end_named("ends") - end_named("starts"), 0);
  }
  if (std::ranges::count(ne, 0) != 0) offset = 0;
  Node view = ggml_view_4d(g, x, ne[0], ne[1], ne[2], ne[3], nb[1], nb[2], nb[3], offset);
  return {{view, shape_of(view, g.shape(0).size())}};
}

Outputs concat(Graph& g) {
  Node joined = g.view(0);
  for (size_t i = 1; i < g.call.input_count(); ++i)
    joined = ggml_concat(g, joined, g.view(i), dimension(g, g.attribute("axis").integer()));
  return {{joined, shape_of(joined, g.shape(0).size())}};
}

Outputs repeated_to(Graph& g, const Shape& shape) {
  if (product(shape) == 0) return {{nullptr, shape}};
  Node x = g.rows(0);
  return {{ggml_repeat(g, x, g.empty(x->type, shape)), shape}};
}

Outputs broadcast_to(Graph& g) { return repeated_to(g, g.attribute("shape").integers()); }

Outputs tile(Graph& g) {
  Shape shape = g.shape(0);
  const Shape repeats = g.attribute("repeats").integers();
  if (repeats.size() > shape.size()) shape.insert(shape.begin(), repeats.size() - shape.size(), 1);
  std::transform(repeats.rbegin(), repeats.rend(), shape.rbegin(), shape.rbegin(),
                 std::multiplies{});
  return repeated_to(g, shape);
}

Outputs roll(Graph& g) {
  Node x = g.rows(0);
  std::array<int, GGML_MAX_DIMS> by{};
  const Shape axes = g.attribute("axes").integers();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int along = dimension(g, axes[i]);
    by.at(along) =
        static_cast<int>((by.at(along) + g.attribute("shifts").integers()[i]) % x->ne[along]);
  }
  return {{ggml_roll(g, x, by[0], by[1], by[2], by[3]), g.shape(0)}};
}

// ggml mirrors only rows, so each axis takes its turn as the last.
Node mirrored(Graph& g, Node x, int along, int before, int after) {
  if (before == 0 && after == 0) return x;
  if (std::max(before, after) >= x->ne[along])
    throw opconform::Unsupported("ggml mirrors only once");
  std::array places{0, 1, 2, 3};
  std::swap(places[0], places.at(along));
  const auto swapped = [&](Node node) {
    return ggml_cont(g, ggml_permute(g, node, places[0], places[1], places[2], places[3]));
  };
  return swapped(ggml_pad_reflect_1d(g, swapped(x), before, after));
}

Outputs pad(Graph& g) {
  const auto amounts = [&](const char* name) {
    const Shape given = g.attribute(name).integers();
    std::array<int, GGML_MAX_DIMS> by_dimension{};
    std::copy(given.rbegin(), given.rend(), by_dimension.begin());
    return by_dimension;
  };
  const auto low = amounts("before");
  const auto high = amounts("after");
  const std::string_view mode = g.attribute("mode").text();
  Node x = g.dense(0);
  if (mode == "reflect") {
    for (int along = 0; along < GGML_MAX_DIMS; ++along)
      x = mirrored(g, x, along, low.at(along), high.at(along));
  } else {
    const auto extend = mode == "wrap" ? ggml_pad_ext_circular : ggml_pad_ext;
    x = extend(g, x, low[0], high[0], low[1], high[1], low[2], high[2], low[3], high[3]);
  }
  return {{x, shape_of(x, g.shape(0).size())}};
}

// ggml has square matrices only, so others get zeros around them. Those also move the diagonal.
Builder triangle(ggml_tri_type kept) {
  return [=](Graph& g) {
    Node x = g.dense(0);
    const int64_t k = std::clamp(g.attribute("k").integer(), -x->ne[1], x->ne[0]);
    const int64_t top = std::max<int64_t>(k, 0);
    const int64_t left = std::max<int64_t>(-k, 0);
    const int64_t side = std::max(top + x->ne[1], left + x->ne[0]);
    if (side > 1024) throw opconform::Unsupported("the square around it would be too large");
    Node square = ggml_tri(
        g, ggml_pad_ext(g, x, left, side - left - x->ne[0], top, side - top - x->ne[1], 0, 0, 0, 0),
        kept);
    Node view =
        ggml_view_4d(g, square, x->ne[0], x->ne[1], x->ne[2], x->ne[3], square->nb[1],
                     square->nb[2], square->nb[3], top * square->nb[1] + left * square->nb[0]);
    return Outputs{{view, g.shape(0)}};
  };
}

// The slices along the first axis that the second input names.
Outputs get_rows(Graph& g) {
  const Shape table = g.shape(0);
  const int64_t rows = product(table, 0, 1);
  Shape shape = g.shape(1);
  shape.insert(shape.end(), table.begin() + (table.empty() ? 0 : 1), table.end());
  Node matrix = table.size() == 2 ? g.rows(0) : g.reshaped(g.dense(0), {rows, product(table, 1)});
  return {{ggml_get_rows(g, matrix, g.constant(g.indices(1, rows))), shape}};
}

Outputs full(Graph& g) {
  const Shape shape = g.attribute("shape").integers();
  const auto value = static_cast<float>(g.attribute("value").real());
  return {{ggml_fill(g, g.empty(GGML_TYPE_F32, shape), value), shape, OC_FLOAT32}};
}

Outputs arange(Graph& g) {
  const auto number = [&](const char* name) {
    return static_cast<float>(g.attribute(name).real());
  };
  if (!(number("stop") > number("start") && number("step") > 0))
    throw opconform::Unsupported("ggml counts only upward");
  Node steps = ggml_arange(g, number("start"), number("stop"), number("step"));
  return {{steps, shape_of(steps, 1), OC_FLOAT32}};
}

}  // namespace

void claim_movement(const Claims& claims) {
  claims.both("reshape", kStored, reshape);
  claims.both("transpose", kStored, transpose);
  claims.forward("slice", kStored, slice).attribute_values = "steps=1";
  claims.forward("concat", kStored, concat);
  claims.both("broadcast_to", kStored, broadcast_to);
  claims.both("tile", kStored, tile);
  claims.forward("roll", kFloat32, roll);
  claims.forward("pad", kFloat32, pad).attribute_values = "mode=constant,reflect,wrap value=0";
  claims.forward("tril", kFloat32, triangle(GGML_TRI_TYPE_LOWER_DIAG));
  claims.forward("triu", kFloat32, triangle(GGML_TRI_TYPE_UPPER_DIAG));
  claims.both("gather", kStored, get_rows, "axis=0");
  claims.forward("embedding", kStored, get_rows);
  claims.backward("embedding", get_rows).attribute_values = "padding_index=null";
  claims.forward("full", kFloat32, full);
  claims.forward("arange", kFloat32, arange);
}

}  // namespace ggml_device
