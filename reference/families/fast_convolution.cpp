#include "reference/families/fast_convolution.hpp"

#include "reference/evaluate.hpp"

namespace opconform {
namespace {

/// The roundings that a result may be off by, on the scale of its planes' largest products. That
/// leaves room for Winograd's F(6x6, 3x3), whose transforms amplify errors about a hundredfold.
constexpr double kAmplification = 512;

bool allows_transforms(const Call& call) {
  return current_arithmetic.precision.relaxations.has(Relaxation::fast_convolution) &&
         is_float(call.input(0).dtype);
}

int64_t plane_of(const Tensor& tensor) { return element_count(std::span(tensor.shape).subspan(2)); }

/// The tensor with each plane replaced by its largest magnitude, or by NaN if that is not finite.
Tensor peaks_of(const Tensor& tensor) {
  Shape shape(tensor.rank(), 1);
  std::copy_n(tensor.shape.begin(), 2, shape.begin());
  Tensor peaks = Tensor::zeros({DType::float64, shape});
  const int64_t plane = plane_of(tensor);
  for (size_t i = 0; i < tensor.reals.size(); ++i) {
    double& peak = peaks.reals[i / plane].value;
    peak = tensor.reals[i].is_finite() ? std::max(peak, tensor.reals[i].reach()) : kNaN;
  }
  return peaks;
}

/// The convolution of one pixel per plane, which adds up the products of the planes' peaks.
Call call_of_peaks(const Call& call) {
  Call peaks{{peaks_of(call.input(0)), peaks_of(call.input(1)), std::nullopt}, call.attributes};
  const size_t spatial_rank = call.input(0).rank() - 2;
  for (const char* name : {"stride", "dilation"})
    peaks.attributes.set(name, Shape(spatial_rank, 1));
  for (const char* name : {"padding", "padding_end", "output_padding"})
    peaks.attributes.set(name, Shape(spatial_rank, 0));
  return peaks;
}

/// Each element of `result` sums `terms` products from each pair of planes.
void widen_by_peaks(Result& result, const Result& peaks, int64_t terms) {
  const StepLoss& step = current_arithmetic.step;
  const int64_t plane = plane_of(result);
  for (size_t i = 0; i < result.reals.size(); ++i) {
    const double scale = kAmplification * static_cast<double>(terms) * peaks.reals[i / plane].value;
    Ball& element = result.reals[i];
    if (!(scale < step.overflow_at)) {
      element = unconstrained(element.value);
    } else if (element.is_finite()) {
      element.radius += step.relative * scale + kAmplification * step.underflow;
    }
  }
}

}  // namespace

Op allowing_fast_convolution(Op convolution) {
  const Op direct = convolution;
  const auto in_double = [] {
    return Precision{DType::float64, current_arithmetic.precision.figures};
  };
  convolution.forward = [=](const Call& call, Answer& answer) {
    direct.forward(call, answer);
    if (!allows_transforms(call)) return;
    answer.checks.clear();
    const Answer peaks = evaluate(direct, call_of_peaks(call), in_double());
    widen_by_peaks(answer.results[0], peaks.results[0], plane_of(call.input(1)));
  };
  convolution.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    direct.backward(call, upstream, gradients);
    if (!allows_transforms(call)) return;
    gradients.checks.clear();
    const Tensor& cotangent = upstream.cotangents[0];
    const Answer peaks =
        differentiate(direct, call_of_peaks(call), {peaks_of(cotangent)}, in_double());
    widen_by_peaks(gradients.results[0], peaks.results[0], plane_of(call.input(1)));
    widen_by_peaks(gradients.results[1], peaks.results[1], plane_of(cotangent));
  };
  return convolution;
}

}  // namespace opconform
