// Matrix products and attention. ggml_mul_mat(a, b) is b times the transpose of a, in float32.
#include <algorithm>
#include <cmath>

#include "claims.hpp"

namespace ggml_device {
namespace {

// A factor with the summed axis last. Kernels step through its rows in whole elements and in order.
Node factor(Graph& g, size_t input, bool transposes) {
  if (transposes && g.shape(input).size() > 1)
    return ggml_cont(g, ggml_transpose(g, g.dense(input)));
  Node rows = g.rows(input);
  return ggml_is_transposed(rows) ? ggml_cont(g, rows) : rows;
}

Outputs matmul(Graph& g) {
  Node x = factor(g, 0, g.attribute("transpose_x").flag());
  Node y = factor(g, 1, !g.attribute("transpose_y").flag());
  const Shape batch{std::max(x->ne[3], y->ne[3]), std::max(x->ne[2], y->ne[2])};
  // ggml broadcasts only y, and has no gradient for that along the outermost axis.
  const auto repeated = [&](Node node) {
    if (node->ne[3] == batch[0] && node->ne[2] == batch[1]) return node;
    return ggml_repeat_4d(g, node, node->ne[0], node->ne[1], batch[1], batch[0]);
  };
  Node result =
      ggml_mul_mat(g, g.call.is_backward() && batch[0] > 1 ? repeated(y) : y, repeated(x));
  Shape shape = shape_of(result, std::max({g.shape(0).size(), g.shape(1).size(), size_t{2}}));
  if (g.shape(0).size() == 1) shape.erase(shape.end() - 2);
  if (g.shape(1).size() == 1) shape.pop_back();
  return {{result, shape}};
}

// ggml takes an expert for each row, where the op has the end of each expert's rows.
Outputs grouped_matmul(Graph& g) {
  const Shape x = g.shape(0);
  std::vector<int32_t> experts;
  int32_t expert = 0;
  for (const int32_t end : g.indices(2)) experts.resize(end, expert++);
  Node result = ggml_mul_mat_id(g, factor(g, 1, true), g.reshaped(g.dense(0), {x[0], 1, x[1]}),
                                g.constant(GGML_TYPE_I32, {x[0], 1}, experts));
  return {{result, {x[0], result->ne[0]}}};
}

Node quantized(Graph& g, size_t input) {
  const std::string_view format = g.attribute("format").text();
  return g.blocks(input, format == "Q8_0"   ? GGML_TYPE_Q8_0
                         : format == "Q4_0" ? GGML_TYPE_Q4_0
                                            : GGML_TYPE_Q4_K);
}

Outputs dequantize(Graph& g) {
  Node values = ggml_cast(g, quantized(g, 0), GGML_TYPE_F32);
  return {{values, shape_of(values, g.shape(0).size()), OC_FLOAT32}};
}

Outputs quantized_matmul(Graph& g) {
  Node result = ggml_mul_mat(g, quantized(g, 1), g.rows(0));
  return {{result, shape_of(result, g.shape(0).size())}};
}

// ggml has one additive mask of float16, with a row for each query. Causality goes into it too.
Node attention_mask(Graph& g) {
  const bool is_causal = g.attribute("causal").flag();
  const bool has_mask = g.call.has_input(3);
  if (!is_causal && !has_mask) return nullptr;
  Shape given = has_mask ? g.shape(3) : Shape{};
  given.insert(given.begin(), 4 - given.size(), 1);
  const int64_t queries = g.shape(0)[2];
  const int64_t keys = g.shape(1)[2];
  const ggml_fp16_t hidden = ggml_fp32_to_fp16(-INFINITY);
  const auto given_at = [&](int64_t position) -> ggml_fp16_t {
    const opconform::Tensor mask = g.call.input(3);
    if (mask.dtype() != OC_BOOL) return mask.view<const uint16_t>()[position];
    return mask.view<const bool>()[position] ? 0 : hidden;
  };
  std::vector<ggml_fp16_t> mask;
  for (int64_t matrix = 0; matrix < given[0] * given[1]; ++matrix) {
    for (int64_t query = 0; query < queries; ++query) {
      const int64_t row = (matrix * given[2] + query % given[2]) * given[3];
      for (int64_t key = 0; key < keys; ++key)
        mask.push_back(is_causal && key > query ? hidden
                       : has_mask               ? given_at(row + key % given[3])
                                                : 0);
    }
  }
  return g.constant(GGML_TYPE_F16, {given[0], given[1], queries, keys}, mask);
}

// As llama.cpp calls it: float32 queries, and float32 precision asked for.
Outputs attention(Graph& g) {
  Node q = g.rows(0);
  if (q->type != GGML_TYPE_F32) q = ggml_cast(g, q, GGML_TYPE_F32);
  const opconform::Attribute given = g.attribute("scale");
  const double scale = given.is_null() ? 1 / std::sqrt(q->ne[0]) : given.real();
  Node k = g.rows(1);
  Node result =
      ggml_flash_attn_ext(g, q, k, g.rows(2), attention_mask(g), static_cast<float>(scale), 0, 0);
  ggml_flash_attn_ext_set_prec(result, GGML_PREC_F32);
  result = g.permuted(result, {0, 2, 1, 3});
  return {{result, shape_of(result, 4)}};
}

}  // namespace

void claim_products(const Claims& claims) {
  claims.both("matmul", kFloats, matmul);
  claims.forward("grouped_matmul", kFloats, grouped_matmul);
  claims.forward("ggml_dequantize", "uint8", dequantize);
  claims.forward("ggml_matmul", kFloat32, quantized_matmul).relaxations = "quantized_activations";
  claims.forward("attention", "float32 bfloat16", attention).operand_dtypes = "mask=bool";
  // With few queries, the values are added up in float16 whatever precision is asked for.
  opconform::Claim& half = claims.forward("attention", "float16", attention);
  half.operand_dtypes = "mask=bool,float16";
  half.relaxations = "narrow_accumulate";
}

}  // namespace ggml_device
