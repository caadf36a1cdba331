#include "graph.hpp"

#include <ggml-cpu.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ggml_device {
namespace {

constexpr size_t kMostNodes = 256;
constexpr size_t kLargestGuardedWork = 1 << 20;

std::array<int64_t, GGML_MAX_DIMS> extents_of(const Shape& shape) {
  if (shape.size() > GGML_MAX_DIMS) throw opconform::Unsupported("ggml has at most four axes");
  std::array<int64_t, GGML_MAX_DIMS> extents{1, 1, 1, 1};
  std::copy(shape.rbegin(), shape.rend(), extents.begin());
  return extents;
}

ggml_context* new_context() {
  const size_t bytes =
      kMostNodes * ggml_tensor_overhead() + 2 * ggml_graph_overhead_custom(kMostNodes, true);
  return ggml_init({.mem_size = bytes, .mem_buffer = nullptr, .no_alloc = true});
}

}  // namespace

ggml_type type_of(oc_dtype dtype) {
  switch (dtype) {
    case OC_FLOAT32:
      return GGML_TYPE_F32;
    case OC_FLOAT16:
      return GGML_TYPE_F16;
    case OC_BFLOAT16:
      return GGML_TYPE_BF16;
    case OC_INT32:
      return GGML_TYPE_I32;
    default:
      throw opconform::Unsupported(std::string("no kernel takes ") + opconform::dtype_name(dtype));
  }
}

Shape shape_of(Node node, size_t rank) {
  Shape shape(node->ne, node->ne + rank);
  std::ranges::reverse(shape);
  return shape;
}

int64_t product(const Shape& shape, size_t first, size_t end) {
  int64_t count = 1;
  for (size_t axis = first; axis < std::min(end, shape.size()); ++axis) count *= shape[axis];
  return count;
}

size_t resolved(int64_t axis, size_t rank) {
  return axis < 0 ? axis + std::max<size_t>(rank, 1) : axis;
}

Graph::Graph(const opconform::Call& call) : call(call), context_(new_context(), ggml_free) {}

Node Graph::empty(ggml_type type, const Shape& shape) {
  return ggml_new_tensor(*this, type, GGML_MAX_DIMS, extents_of(shape).data());
}

Node Graph::over(const opconform::Tensor& tensor) {
  Node node = empty(type_of(tensor.dtype()), tensor.shape());
  node->data = tensor.data();
  const Shape strides = tensor.strides();
  // Kernels look at the stride of an extent of 1 too, so it gets that of a dense tensor.
  for (int axis = 0; axis < GGML_MAX_DIMS; ++axis) {
    if (node->ne[axis] > 1) {
      node->nb[axis] = strides[tensor.rank() - 1 - axis] * ggml_element_size(node);
    } else if (axis > 0) {
      node->nb[axis] = node->nb[axis - 1] * node->ne[axis - 1];
    }
  }
  return node;
}

Node Graph::view(size_t input) {
  Node& node = inputs_[input];
  if (node == nullptr) node = over(call.input(input));
  if (call.wanted(input)) ggml_set_param(node);
  return node;
}

// The rules for gradients expect dense tensors.
Node Graph::rows(size_t input) {
  Node node = view(input);
  const bool is_row_major = node->nb[0] == ggml_element_size(node) && !call.is_backward();
  return is_row_major ? node : contiguous(node);
}

Node Graph::dense(size_t input) { return contiguous(view(input)); }

Node Graph::blocks(size_t input, ggml_type type) {
  const auto bytes = call.input(input).view<const uint8_t>();
  Shape values = shape(input);
  values.back() = values.back() / static_cast<int64_t>(ggml_type_size(type)) * ggml_blck_size(type);
  Node node = empty(type, values);
  // Blocks are whole and aligned in ggml, whatever the layout of the bytes.
  const auto packed = call.scratch(bytes.size()).view<uint8_t>();
  for (int64_t i = 0, count = bytes.size(); i < count; ++i) packed[i] = bytes[i];
  node->data = &packed[0];
  return node;
}

std::vector<int32_t> Graph::indices(size_t input, int64_t extent) const {
  const opconform::Tensor tensor = call.input(input);
  std::vector<int32_t> values(tensor.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t index = tensor.dtype() == OC_INT32 ? tensor.view<const int32_t>()[i]
                                                     : tensor.view<const int64_t>()[i];
    values[i] = static_cast<int32_t>(index < 0 ? index + extent : index);
  }
  return values;
}

Node Graph::filled(ggml_type type, const Shape& shape, const void* values) {
  Node node = empty(type, shape);
  if (ggml_is_empty(node)) return node;
  node->data = std::memcpy(call.scratch(ggml_nbytes(node)).data(), values, ggml_nbytes(node));
  return node;
}

Node Graph::contiguous(Node node) {
  const bool is_dense =
      ggml_is_contiguous(node) && node->nb[0] == ggml_element_size(node) && !ggml_is_permuted(node);
  if (is_dense) return node;
  // The gradient of ggml_cont aborts unless it is given a dense one, which a reshape sees to.
  Node copy = ggml_cont(*this, node);
  return call.is_backward() ? ggml_reshape(*this, copy, copy) : copy;
}

Node Graph::reshaped(Node node, const Shape& shape) {
  const auto ne = extents_of(shape);
  return ggml_reshape_4d(*this, contiguous(node), ne[0], ne[1], ne[2], ne[3]);
}

Node Graph::permuted(Node node, const Shape& order) {
  const auto last = static_cast<int>(order.size()) - 1;
  std::array places{0, 1, 2, 3};
  for (int axis = 0; axis <= last; ++axis) places.at(last - order[axis]) = last - axis;
  return ggml_permute(*this, node, places[0], places[1], places[2], places[3]);
}

Node Graph::part(Node node, int64_t first, const Shape& shape) {
  return reshaped(ggml_view_1d(*this, node, product(shape), first * ggml_element_size(node)),
                  shape);
}

void Graph::store(Node node, const opconform::Tensor& result, ggml_cgraph* graph) {
  if (result.size() == 0) return;
  if (ggml_nelements(node) != result.size())
    throw std::runtime_error("ggml gives " + opconform::to_string(shape_of(node, GGML_MAX_DIMS)));
  Node target = over(result);
  Node owner = node->view_src != nullptr ? node->view_src : node;
  const bool is_state = std::ranges::any_of(
      inputs_, [&](const auto& input) { return input.second->data == target->data; });
  const bool is_whole = ggml_is_contiguous(node) && ggml_nbytes(node) == ggml_nbytes(owner);
  if (owner->data == nullptr && is_whole && !is_state && node->type == target->type &&
      ggml_is_contiguous(target)) {
    owner->data = target->data;
    return ggml_build_forward_expand(graph, node);
  }
  ggml_build_forward_expand(graph, ggml_cpy(*this, reshaped(node, result.shape()), target));
}

void Graph::allocate() {
  for (Node node = ggml_get_first_tensor(*this); node != nullptr;
       node = ggml_get_next_tensor(*this, node)) {
    if (node->view_src != nullptr) {
      node->data = static_cast<char*>(node->view_src->data) + node->view_offs;
    } else if (node->data == nullptr) {
      node->data = call.scratch(std::max<size_t>(ggml_nbytes(node), 1)).data();
    }
  }
}

void Graph::compute(ggml_cgraph* graph, int threads) {
  ggml_cplan plan = ggml_graph_plan(graph, threads, nullptr);
  // A convolution always asks for 16 MiB, which would take longer to guard than to use.
  static std::vector<uint8_t> large_work;
  if (plan.work_size > kLargestGuardedWork) {
    large_work.resize(std::max(large_work.size(), plan.work_size));
    plan.work_data = large_work.data();
  } else if (plan.work_size > 0) {
    plan.work_data = static_cast<uint8_t*>(call.scratch(plan.work_size).data());
  }
  const ggml_status status = ggml_graph_compute(graph, &plan);
  if (status != GGML_STATUS_SUCCESS) throw std::runtime_error(ggml_status_to_string(status));
}

void Graph::run_forward(const Outputs& outputs, int threads) {
  ggml_cgraph* graph = ggml_new_graph_custom(*this, kMostNodes, false);
  // ggml's indices are int32, and it has no conversion to int64.
  std::vector<std::pair<Node, opconform::Tensor>> positions;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [node, shape, dtype] = outputs[i];
    const opconform::Tensor result = call.result(i, dtype == 0 ? call.dtype() : dtype, shape);
    if (dtype != OC_INT64) {
      store(node, result, graph);
    } else if (result.size() > 0) {
      ggml_build_forward_expand(graph, positions.emplace_back(contiguous(node), result).first);
    }
  }
  allocate();
  compute(graph, threads);
  for (const auto& [node, result] : positions) {
    const auto wide = result.view<int64_t>();
    for (int64_t i = 0, count = wide.size(); i < count; ++i)
      wide[i] = static_cast<const int32_t*>(node->data)[i];
  }
}

void Graph::run_backward(const Output& output, int threads) {
  if (product(output.shape) == 0) throw opconform::Unsupported("ggml skips an empty node");
  // The gradient of this loss with respect to the output is the upstream gradient, exactly.
  Node upstream = reshaped(over(call.cotangent()), shape_of(output.node, GGML_MAX_DIMS));
  Node loss = ggml_sum(*this, ggml_mul(*this, contiguous(output.node), upstream));
  ggml_set_loss(loss);
  ggml_cgraph* graph = ggml_new_graph_custom(*this, kMostNodes, true);
  ggml_build_forward_expand(graph, loss);
  ggml_build_backward_expand(*this, graph, nullptr);
  for (const auto& [input, node] : inputs_) {
    if (call.wanted(input)) store(ggml_graph_get_grad(graph, node), call.gradient(input), graph);
  }
  allocate();
  ggml_graph_reset(graph);
  compute(graph, threads);
}

}  // namespace ggml_device
