// The reduction, softmax and layer normalization primitives.
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu {
namespace {

Recipe reduction(dnnl::algorithm chosen) {
  return [chosen](Planner& planner) {
    const Shape kept = kernels::Reduction(planner.call, "axes").kept_shape;
    const Value result = planner.result();
    const Buffer x = planner.read(planner.input(0));
    const Buffer y = planner.write_reshaped(result.with(result.array.padded_to(1)), kept,
                                            dense_layout(result.array.dtype, kept));
    planner.add(planner.describe.reduction(chosen, x.layout, y.layout),
                {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  };
}

void softmax(Planner& planner) {
  const Buffer x = planner.read(planner.input(0));
  planner.add(planner.describe.softmax(kernels::axis_of(planner.call), x.layout),
              {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, planner.write(planner.result(), x.layout)}});
}

void softmax_backward(Planner& planner) {
  const Buffer y = planner.read(planner.output());
  planner.add(planner.describe.softmax_backward(kernels::axis_of(planner.call), y.layout),
              {{DNNL_ARG_DST, y},
               {DNNL_ARG_DIFF_DST, planner.read(planner.cotangent(), y.layout)},
               {DNNL_ARG_DIFF_SRC, planner.write(planner.result(), y.layout)}});
}

// oneDNN normalises the last axis only, and wants its parameters in float32.
class LayerNorm {
 public:
  explicit LayerNorm(Planner& planner)
      : planner_(planner), epsilon_(static_cast<float>(planner.call.attribute("epsilon").real())) {
    const Shape x = planner.call.input(0).shape();
    const auto axis = x.begin() + kernels::axis_of(planner.call);
    matrix_ = {kernels::element_count({x.begin(), axis}), kernels::element_count({axis, x.end()})};
    data_ = dense_layout(planner.call.dtype(), matrix_);
    statistics_ = dense_layout(OC_FLOAT32, {matrix_[0]});
    parameter_ = dense_layout(OC_FLOAT32, {matrix_[1]});
    shared_ = {{DNNL_ARG_SRC, planner.read_reshaped(planner.input(0), matrix_, data_)}};
    read_parameter(1, DNNL_ARG_SCALE, dnnl::normalization_flags::use_scale);
    read_parameter(2, DNNL_ARG_SHIFT, dnnl::normalization_flags::use_shift);
  }

  void forward() {
    normalize(dnnl::prop_kind::forward_inference,
              planner_.write_reshaped(planner_.result(), matrix_, data_));
  }

  // The backward primitive needs the statistics of a forward pass.
  void backward() {
    shared_.emplace_back(DNNL_ARG_MEAN, planner_.temporary(statistics_));
    shared_.emplace_back(DNNL_ARG_VARIANCE, planner_.temporary(statistics_));
    normalize(dnnl::prop_kind::forward_training, planner_.temporary(data_));

    Arguments arguments = shared_;
    arguments.emplace_back(DNNL_ARG_DIFF_DST,
                           planner_.read_reshaped(planner_.cotangent(), matrix_, data_));
    arguments.emplace_back(DNNL_ARG_DIFF_SRC, gradient(0, matrix_, data_));
    for (const auto& [input, argument] :
         {std::pair{1, DNNL_ARG_DIFF_SCALE}, {2, DNNL_ARG_DIFF_SHIFT}}) {
      if (!planner_.call.has_input(input)) continue;
      arguments.emplace_back(argument, gradient(input, {matrix_[1]}, parameter_));
    }
    planner_.add(planner_.describe.layer_norm_backward(data_, statistics_, epsilon_, flags_),
                 arguments);
  }

 private:
  void read_parameter(size_t input, int argument, dnnl::normalization_flags flag) {
    if (!planner_.call.has_input(input)) return;
    flags_ |= flag;
    shared_.emplace_back(argument,
                         planner_.read_reshaped(planner_.input(input), {matrix_[1]}, parameter_));
  }

  void normalize(dnnl::prop_kind kind, const Buffer& result) {
    Arguments arguments = shared_;
    arguments.emplace_back(DNNL_ARG_DST, result);
    planner_.add(planner_.describe.layer_norm(kind, data_, statistics_, epsilon_, flags_),
                 arguments);
  }

  Buffer gradient(size_t input, const Shape& shape, const api::Layout& layout) {
    if (!planner_.call.wanted(input)) return planner_.temporary(layout);
    return planner_.write_reshaped(planner_.result(input), shape, layout);
  }

  Planner& planner_;
  float epsilon_;
  Shape matrix_;
  api::Layout data_, statistics_, parameter_;
  dnnl::normalization_flags flags_ = dnnl::normalization_flags::none;
  Arguments shared_;  // Between the forward and backward primitives.
};

}  // namespace

std::vector<OpRecipes> row_recipes() {
  return {
      {"sum", kOneDnnFloats, reduction(dnnl::algorithm::reduction_sum), {}},
      {"mean", kOneDnnFloats, reduction(dnnl::algorithm::reduction_mean), {}},
      {"max", kOneDnnSelectable, reduction(dnnl::algorithm::reduction_max), {}},
      {"softmax", kOneDnnFloats, softmax, softmax_backward},
      {"layer_norm", kOneDnnFloats, [](Planner& planner) { LayerNorm(planner).forward(); },
       [](Planner& planner) { LayerNorm(planner).backward(); }},
  };
}

}  // namespace opconform::cpu
