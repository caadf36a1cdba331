// The convolution and deconvolution primitives.
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/cpu/recipes/sliding.hpp"

namespace opconform::cpu::convolution_recipes {
namespace {

using dnnl::prop_kind;

class Convolver {
 public:
  // oneDNN chooses the layouts, as it must for its direct kernels.
  Convolver(Planner& planner, bool transposed) : planner_(planner), call_(planner.call) {
    operands_.transposed = transposed;
    const Value result = call_.is_backward() ? planner.cotangent() : planner.result();
    if (kOneDnnBytes.contains(result.array.dtype)) throw NoPrimitive();
    const Value weight = planner.input(1);
    operands_.source = any_layout(planner.input(0));
    operands_.weights = any_layout(as_weights(weight));
    operands_.result = any_layout(result);
    if (call_.has_input(2)) {
      operands_.bias = dense_layout(call_.input(2).dtype(), call_.input(2).shape());
    }
    const Shape kernel(weight.array.shape.begin() + 2, weight.array.shape.end());
    operands_.sliding = sliding_of(call_, kernel, call_.attribute("dilation").integers());
    if (!transposed) return;
    const Shape extra = call_.attribute("output_padding").integers();
    for (size_t i = 0; i < extra.size(); ++i) operands_.sliding.after[i] -= extra[i];
  }

  void run() {
    if (!call_.is_backward()) return forward();
    if (call_.wanted(0)) backward_data();
    if (call_.wanted(1) || call_.wanted(2)) backward_weights();
  }

 private:
  // oneDNN's weights are [groups, out, in, kernel...], without the first axis for one group.
  Value as_weights(const Value& value) const {
    const int64_t groups = call_.attribute("groups").integer();
    kernels::Array view = value.array;
    if (groups > 1) {
      view = view.unsqueezed(0);
      view.shape[0] = groups;
      view.shape[1] /= groups;
      view.strides[0] = view.strides[1] * view.shape[1];
    }
    if (operands_.transposed) {
      const int first = groups > 1 ? 1 : 0;
      std::swap(view.shape[first], view.shape[first + 1]);
      std::swap(view.strides[first], view.strides[first + 1]);
    }
    return value.with(view);
  }

  Buffer read_weights(const api::Primitive& primitive) {
    return planner_.read(as_weights(planner_.input(1)), primitive.weights_desc(0));
  }

  void forward() {
    operands_.then = planner_.epilogue.chain;
    const auto primitive = planner_.describe.convolution(prop_kind::forward_training, operands_);
    Arguments arguments{{DNNL_ARG_SRC, planner_.read(planner_.input(0), primitive.src_desc(0))},
                        {DNNL_ARG_WEIGHTS, read_weights(primitive)},
                        {DNNL_ARG_DST, planner_.write(planner_.result(), primitive.dst_desc(0))}};
    if (call_.has_input(2)) {
      arguments.emplace_back(DNNL_ARG_BIAS, planner_.read(planner_.input(2), operands_.bias));
    }
    planner_.add(primitive, planner_.epilogue.with(arguments));
  }

  void backward_data() {
    const auto primitive = planner_.describe.convolution(prop_kind::backward_data, operands_);
    planner_.add(
        primitive,
        {{DNNL_ARG_DIFF_DST, planner_.read(planner_.cotangent(), primitive.diff_dst_desc(0))},
         {DNNL_ARG_WEIGHTS, read_weights(primitive)},
         {DNNL_ARG_DIFF_SRC, planner_.write(planner_.result(0), primitive.diff_src_desc(0))}});
  }

  // The bfloat16 kernel then adds in scratch memory that it never wrote. Whether that shows depends
  // on earlier calls, which a known failure cannot describe.
  bool is_narrower_than_its_stride() const {
    const Value image = operands_.transposed ? planner_.cotangent() : planner_.input(0);
    return image.array.dtype == OC_BFLOAT16 &&
           image.array.shape.back() < operands_.sliding.strides.back();
  }

  void backward_weights() {
    if (is_narrower_than_its_stride()) throw NoPrimitive();
    const auto primitive = planner_.describe.convolution(prop_kind::backward_weights, operands_);
    const api::Layout weights = primitive.diff_weights_desc(0);
    Arguments arguments{
        {DNNL_ARG_SRC, planner_.read(planner_.input(0), primitive.src_desc(0))},
        {DNNL_ARG_DIFF_DST, planner_.read(planner_.cotangent(), primitive.diff_dst_desc(0))},
        {DNNL_ARG_DIFF_WEIGHTS, call_.wanted(1)
                                    ? planner_.write(as_weights(planner_.result(1)), weights)
                                    : planner_.temporary(weights)}};
    if (call_.has_input(2)) {
      arguments.emplace_back(DNNL_ARG_DIFF_BIAS,
                             planner_.write_gradient(2, call_.input(2).shape(), operands_.bias));
    }
    planner_.add(primitive, arguments);
  }

  Planner& planner_;
  const Call& call_;
  api::Convolution operands_;
};

void convolution(Planner& planner) { Convolver(planner, false).run(); }
void deconvolution(Planner& planner) { Convolver(planner, true).run(); }

const Recipes kRecipes{
    {"conv1d", kOneDnnNumbers, convolution, convolution},
    {"conv2d", kOneDnnNumbers, convolution, convolution},
    {"conv3d", kOneDnnNumbers, convolution, convolution},
    {"conv_transpose1d", kOneDnnNumbers, deconvolution, deconvolution},
    {"conv_transpose2d", kOneDnnNumbers, deconvolution, deconvolution},
    {"conv_transpose3d", kOneDnnNumbers, deconvolution, deconvolution},
};

}  // namespace
}  // namespace opconform::cpu::convolution_recipes
