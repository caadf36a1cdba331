// Shows what opconform found in ggml, with nothing but ggml. Each line has the result and what was
// expected of it.
#include <ggml-cpu.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

namespace {

ggml_context* context = nullptr;

// The extents are ggml's: innermost first.
ggml_tensor* tensor(std::vector<int64_t> ne, const std::vector<float>& values,
                    ggml_type type = GGML_TYPE_F32) {
  ggml_tensor* made = ggml_new_tensor(context, type, static_cast<int>(ne.size()), ne.data());
  for (int i = 0; i < ggml_nelements(made); ++i)
    ggml_set_f32_1d(made, i, values[i % values.size()]);
  return made;
}

void show(const char* what, ggml_tensor* result, const char* expected) {
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, result);
  ggml_graph_compute_with_ctx(context, graph, 1);
  std::printf("%s:", what);
  for (int i = 0; i < std::min<int64_t>(ggml_nelements(result), 4); ++i)
    std::printf(" %.7g", ggml_get_f32_1d(result, i));
  std::printf(", expected %s\n", expected);
}

// All scores are equal, so the result is the mean of the values.
ggml_tensor* attention(int64_t queries, int64_t keys, float key, float value, ggml_type type) {
  ggml_tensor* result =
      ggml_flash_attn_ext(context, tensor({16, queries}, {1}), tensor({16, keys}, {key}, type),
                          tensor({16, keys}, {value}, type), nullptr, 1, 0, 0);
  ggml_flash_attn_ext_set_prec(result, GGML_PREC_F32);
  return ggml_view_1d(context, result, 1, 0);
}

}  // namespace

int main() {
  context = ggml_init({.mem_size = 64 << 20, .mem_buffer = nullptr, .no_alloc = false});
  ggml_cpu_init();
  std::printf("ggml %s\n", ggml_version());

  show("conv_transpose_2d_p0 of two images",
       ggml_conv_transpose_2d_p0(context, tensor({1, 1, 1, 1}, {2}), tensor({1, 1, 1, 2}, {3, 5}),
                                 1),
       "6 10");
  // The 99 lies just before the tensor that is padded.
  ggml_tensor* rows = ggml_view_2d(context, tensor({3}, {99, 1, 2}), 1, 2, 4, 4);
  show("pad_ext_circular by more than the extent",
       ggml_pad_ext_circular(context, rows, 0, 0, 3, 0, 0, 0, 0, 0), "2 1 2 1");
  show("cross_entropy_loss beside a logit of -inf",
       ggml_cross_entropy_loss(context, tensor({3}, {0, -INFINITY, 0}), tensor({3}, {0, 0, 1})),
       "0.6931472");
  show("pool_2d, maximum of -inf",
       ggml_pool_2d(context, tensor({1}, {-INFINITY}), GGML_OP_POOL_MAX, 1, 1, 1, 1, 0, 0), "-inf");
  show("argsort of 1 3 nan 2",
       ggml_argsort(context, tensor({4}, {1, 3, NAN, 2}), GGML_SORT_ORDER_ASC), "0 3 1 2");
  show("flash_attn_ext, 1 query, a NaN key", attention(1, 1, NAN, 1, GGML_TYPE_F32), "nan");
  show("flash_attn_ext, 64 queries, a NaN key", attention(64, 1, NAN, 1, GGML_TYPE_F32), "nan");
  show("flash_attn_ext, 1 query, 8192 float16 ones", attention(1, 8192, 0, 1, GGML_TYPE_F16), "1");
  show("flash_attn_ext, 64 queries, the same", attention(64, 8192, 0, 1, GGML_TYPE_F16), "1");
  show("expm1 of 1e-8", ggml_expm1(context, tensor({1}, {1e-8F})), "1e-08");
  show("softplus of -17", ggml_softplus(context, tensor({1}, {-17})), "4.139938e-08");
  show("argmax of 1 1", ggml_argmax(context, tensor({2}, {1, 1})), "0");
  show("round of 2.5", ggml_round(context, tensor({1}, {2.5})), "2");
  show("relu of nan", ggml_relu(context, tensor({1}, {NAN})), "nan");
  show("clamp of nan to [0, 6]", ggml_clamp(context, tensor({1}, {NAN}), 0, 6), "nan");
  ggml_free(context);
}
