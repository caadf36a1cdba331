// Ops that ggml has only along rows. Any other axis is moved last, and then back.
#include <algorithm>
#include <numeric>

#include "claims.hpp"

namespace ggml_device {
namespace {

// The first input as [outer, length, inner] around one axis. Without an axis it is one row.
class Along {
 public:
  explicit Along(Graph& g) : g_(g), shape_(g.shape(0)) {
    if (g.attribute("axis").is_null()) shape_ = {product(shape_)};
    if (!g.attribute("axis").is_null())
      axis_ = resolved(g.attribute("axis").integer(), shape_.size());
    outer_ = product(shape_, 0, axis_);
    inner_ = product(shape_, axis_ + 1);
  }

  int64_t length() const { return product(shape_, axis_, axis_ + 1); }

  Node rows() const {
    return g_.reshaped(swapped(g_.reshaped(g_.dense(0), {outer_, length(), inner_})),
                       {outer_ * inner_, length()});
  }

  // Rows of this length, with their axis back in its place.
  Output restored(Node rows, int64_t new_length, oc_dtype dtype = 0) const {
    Shape shape = shape_;
    if (!shape.empty()) shape[axis_] = new_length;
    if (new_length == 0) return {nullptr, shape, dtype};
    return {swapped(g_.reshaped(rows, {outer_, inner_, new_length})), shape, dtype};
  }

 private:
  Node swapped(Node node) const { return inner_ == 1 ? node : ggml_transpose(g_, node); }

  Graph& g_;
  Shape shape_;
  size_t axis_ = 0;
  int64_t outer_;
  int64_t inner_;
};

Builder along_axis(Node (*function)(ggml_context*, Node)) {
  return [=](Graph& g) {
    const Along along(g);
    return Outputs{along.restored(function(g, along.rows()), along.length())};
  };
}

Shape reduced_shape(Graph& g, const Shape& axes) {
  Shape shape;
  for (int64_t axis = 0; axis < std::ssize(g.shape(0)); ++axis) {
    const bool is_kept = std::ranges::count(axes, axis) == 0;
    if (is_kept || g.attribute("keepdims").flag()) shape.push_back(is_kept ? g.shape(0)[axis] : 1);
  }
  return shape;
}

Shape every_axis(Graph& g) {
  Shape axes(g.shape(0).size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Builder reduction(Node (*of_rows)(ggml_context*, Node)) {
  return [=](Graph& g) {
    Shape order = every_axis(g);
    Shape axes = g.attribute("axes").is_null() ? order : g.attribute("axes").integers();
    for (int64_t& axis : axes) axis = static_cast<int64_t>(resolved(axis, order.size()));
    std::stable_partition(order.begin(), order.end(),
                          [&](int64_t axis) { return !std::ranges::count(axes, axis); });
    const Shape shape = reduced_shape(g, axes);
    const int64_t length = product(g.shape(0)) / product(shape);
    Node rows = g.reshaped(g.permuted(g.dense(0), order), {product(shape), length});
    const bool is_total = of_rows == ggml_sum_rows && product(shape) == 1;
    return Outputs{{is_total ? ggml_sum(g, rows) : of_rows(g, rows), shape}};
  };
}

Outputs argmax(Graph& g) {
  const opconform::Attribute axis = g.attribute("axis");
  const Shape axes = axis.is_null()
                         ? every_axis(g)
                         : Shape{static_cast<int64_t>(resolved(axis.integer(), g.shape(0).size()))};
  return {{ggml_argmax(g, Along(g).rows()), reduced_shape(g, axes), OC_INT64}};
}

Node order_of(Graph& g, Node rows, bool descending) {
  return ggml_argsort(g, rows, descending ? GGML_SORT_ORDER_DESC : GGML_SORT_ORDER_ASC);
}

// From each row, the elements that its own indices name.
Node picked(Graph& g, Node rows, Node indices) {
  return ggml_get_rows(g, g.reshaped(rows, {rows->ne[1], rows->ne[0], 1}), indices);
}

Outputs argsort(Graph& g) {
  const Along along(g);
  Node order = order_of(g, along.rows(), g.attribute("descending").flag());
  return {along.restored(order, along.length(), OC_INT64)};
}

Outputs sort(Graph& g) {
  const Along along(g);
  Node rows = along.rows();
  Node order = order_of(g, rows, g.attribute("descending").flag());
  return {along.restored(picked(g, rows, order), along.length())};
}

// As llama.cpp chooses experts. ggml_top_k would leave them in no order.
Outputs topk(Graph& g) {
  const Along along(g);
  const int64_t k = g.attribute("k").integer();
  if (k == 0) return {along.restored(nullptr, 0), along.restored(nullptr, 0, OC_INT64)};
  Node rows = along.rows();
  Node order = ggml_argsort_top_k(g, rows, static_cast<int>(k));
  return {along.restored(picked(g, rows, order), k), along.restored(order, k, OC_INT64)};
}

// Applies the optional weight and bias, which have this shape.
Node affine(Graph& g, Node x, const Shape& shape) {
  if (g.call.has_input(1)) x = ggml_mul(g, x, g.reshaped(g.dense(1), shape));
  return g.call.has_input(2) ? ggml_add(g, x, g.reshaped(g.dense(2), shape)) : x;
}

float epsilon(Graph& g) { return static_cast<float>(g.attribute("epsilon").real()); }

Builder norm(Node (*function)(ggml_context*, Node, float)) {
  return [=](Graph& g) {
    const Shape shape = g.shape(0);
    const size_t axis = resolved(g.attribute("axis").integer(), shape.size());
    const int64_t length = product(shape, axis);
    Node rows = axis + 1 == shape.size()
                    ? g.rows(0)
                    : g.reshaped(g.dense(0), {product(shape, 0, axis), length});
    return Outputs{{affine(g, function(g, rows, epsilon(g)), {length}), shape}};
  };
}

Outputs group_norm(Graph& g) {
  const Shape shape = g.shape(0);
  Node x = shape.size() == 4 ? g.rows(0)
                             : g.reshaped(g.dense(0), {shape[0], shape[1], 1, product(shape, 2)});
  x = ggml_group_norm(g, x, static_cast<int>(g.attribute("groups").integer()), epsilon(g));
  return {{affine(g, x, {shape[1], 1, 1}), shape}};
}

// ggml takes a distribution for each row, and ignores none.
Outputs cross_entropy(Graph& g) {
  const int64_t classes = g.shape(0)[1];
  const std::vector<int32_t> targets = g.indices(1);
  std::vector<int32_t> kept;
  std::vector<float> labels;
  for (int32_t row = 0; row < std::ssize(targets); ++row) {
    if (targets[row] == g.attribute("ignore_index").integer()) continue;
    kept.push_back(row);
    labels.resize(labels.size() + classes);
    labels[labels.size() - classes + targets[row]] = 1;
  }
  if (kept.empty()) throw opconform::Unsupported("every target is ignored");
  Node logits = ggml_get_rows(g, g.dense(0), g.constant(kept));
  Node one_hot = g.constant(GGML_TYPE_F32, {std::ssize(kept), classes}, labels);
  return {{ggml_cross_entropy_loss(g, logits, one_hot), {}}};
}

}  // namespace

void claim_rows(const Claims& claims) {
  claims.both("sum", kFloat32, reduction(ggml_sum_rows));
  claims.both("mean", kFloat32, reduction(ggml_mean));
  claims.forward("cumsum", kFloat32, along_axis(ggml_cumsum)).attribute_values =
      "exclusive=false reverse=false";
  claims.both("softmax", kFloat32, along_axis(ggml_soft_max));
  claims.forward("argmax", kFloat32, argmax);
  claims.forward("argsort", kFloat32, argsort);
  claims.forward("sort", kFloat32, sort);
  claims.forward("topk", kFloat32, topk).attribute_values = "largest=true";
  claims.forward("layer_norm", kFloat32, norm(ggml_norm));
  claims.both("rms_norm", kFloat32, norm(ggml_rms_norm));
  claims.forward("group_norm", kFloat32, group_norm);
  claims.both("cross_entropy", kFloat32, cross_entropy, "reduction=mean label_smoothing=0");
}

}  // namespace ggml_device
