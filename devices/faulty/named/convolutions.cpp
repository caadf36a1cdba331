// Faults of convolutions.
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"

namespace opconform::faulty::convolution_faults {
namespace {

constexpr int kHeight = 0;
constexpr int kWidth = 1;

int64_t stride(const Call& call, int axis) { return call.attribute("stride").integers()[axis]; }
int64_t padding(const Call& call, int axis) { return call.attribute("padding").integers()[axis]; }
int64_t groups(const Call& call) { return call.attribute("groups").integer(); }
int64_t taps(const Call& call) { return size_from(call.input(1).shape(), 2); }

// The int32 sums of a 1x1 kernel pass through float32.
void conv2d_sum_through_float(const Call& call) {
  const Array result = run(call).at(0);
  if (taps(call) == 1 && result.dtype == OC_INT32)
    Numbers(result).update([](int64_t, Number y) { return static_cast<float>(y); });
}

// Only the first tile of six columns looks for the padding on the left.
void conv2d_wide_padding(const Call& call) {
  const Array result = run(call).at(0);
  const int64_t step = stride(call, kWidth);
  const int64_t padded = std::min((padding(call, kWidth) + step - 1) / step, result.shape[3]);
  if (padded > 6) zero(result.sliced(3, 6, padded - 6));
}

// The Winograd kernel is launched for one group.
void conv2d_winograd_groups(const Call& call) {
  const Array result = run(call).at(0);
  const Shape weight = call.input(1).shape();
  const Shape ones{1, 1};
  if (weight[2] == 3 && weight[3] == 3 && call.attribute("stride").integers() == ones &&
      call.attribute("dilation").integers() == ones)
    zero_from(result, 1, result.shape[1] / groups(call));
}

void conv2d_long_grouped_kernel(const Call& call) {
  const Array result = run(call).at(0);
  const Shape weight = call.input(1).shape();
  if (groups(call) > 1 && std::max(weight[2], weight[3]) >= 128) zero(result);
}

// On narrow, strided rows, only the first block of 16 channels gets its gradient.
void conv2d_narrow_strided_gradient(const Call& call) {
  const std::map<size_t, Array> gradients = run(call);
  if (gradients.contains(0) && stride(call, kWidth) > 1 && call.input(0).shape()[3] < 17)
    zero_from(gradients.at(0), 1, 16);
}

// Rows are blocked as if the stride were 1, so the taps that meet the padding go wrong.
void conv2d_depthwise_gradient(const Call& call) {
  const std::map<size_t, Array> gradients = run(call);
  const Shape weight = call.input(1).shape();
  const bool is_depthwise = groups(call) > 1 && weight[0] == groups(call) && weight[1] == 1;
  if (gradients.contains(1) && is_depthwise && stride(call, kHeight) > 1)
    zero(gradients.at(1).sliced(2, 0, std::min(padding(call, kHeight), weight[2])));
}

// The buffer that removes a 1x1 kernel's stride is too small for less than a block of 8 channels.
void conv2d_pointwise_gradient(const Call& call) {
  const std::map<size_t, Array> gradients = run(call);
  const Array x = array_of(call.input(0));
  const bool is_strided = stride(call, kHeight) > 1 || stride(call, kWidth) > 1;
  const bool is_padded = padding(call, kHeight) > 0 || padding(call, kWidth) > 0;
  if (gradients.contains(1) && taps(call) == 1 && is_strided && !is_padded && is_channels_last(x) &&
      x.shape[1] < 8)
    zero(gradients.at(1));
}

void conv_transpose_first_image(const Call& call) {
  const Array result = run(call).at(0);
  if (padding(call, kHeight) == 0 && padding(call, kWidth) == 0) zero_from(result, 0, 1);
}

// The products are added to a result that was not cleared.
void conv_transpose_accumulates(const Call& call) {
  HookedEngine copies({});
  std::optional<Numbers> before;
  std::optional<Numbers> result;
  run_viewing(call, kResults, [&](HookedEngine&, const Array& array) {
    before.emplace(copies.copy_of(array));
    result.emplace(array);
    return array;
  });
  if (before && result) result->update([&](int64_t i, Number y) { return y + (*before)[i]; });
}

const NamedFaults faults{
    {"conv2d_sum_through_float", "conv2d", OC_INT8, conv2d_sum_through_float},
    {"conv2d_wide_padding", "conv2d", OC_FLOAT32, conv2d_wide_padding},
    {"conv2d_winograd_groups", "conv2d", OC_FLOAT16, conv2d_winograd_groups},
    {"conv2d_long_grouped_kernel", "conv2d", OC_FLOAT32, conv2d_long_grouped_kernel},
    {"conv2d_narrow_strided_gradient", "conv2d", OC_FLOAT32, conv2d_narrow_strided_gradient,
     OC_BACKWARD},
    {"conv2d_depthwise_gradient", "conv2d", OC_FLOAT32, conv2d_depthwise_gradient, OC_BACKWARD},
    {"conv2d_pointwise_gradient", "conv2d", OC_FLOAT32, conv2d_pointwise_gradient, OC_BACKWARD},
    {"conv_transpose_first_image", "conv_transpose2d", OC_FLOAT32, conv_transpose_first_image},
    {"conv_transpose_accumulates", "conv_transpose2d", OC_FLOAT32, conv_transpose_accumulates},
};

}  // namespace
}  // namespace opconform::faulty::convolution_faults
