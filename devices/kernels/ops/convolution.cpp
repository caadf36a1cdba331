// Convolution as matrix products: per image and group, the weights times the unfolded input.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::kernels {
namespace {

Window checked_window(const Job& job, int spatial_rank) {
  const Shape x = job.data_input(0).shape;
  const Shape weight = job.data_input(1).shape;
  const int64_t groups = job.attribute("groups").integer();
  require(static_cast<int>(x.size()) == spatial_rank + 2 && weight.size() == x.size(), "input ", x,
          " and weight ", weight, " must have rank ", spatial_rank + 2);
  require(groups > 0 && weight[0] % groups == 0 && x[1] == weight[1] * groups, "input ", x,
          " and weight ", weight, " do not form ", groups, " groups");
  if (job.call.has_input(2)) {
    const Shape bias = job.data_input(2).shape;
    require(bias == Shape{weight[0]}, "bias ", bias, " does not suit weight ", weight);
  }
  return {job.call, Shape(weight.begin() + 2, weight.end()), false};
}

// The three stacks of matrices in result = weights * columns.
struct Matrices {
  Matrices(const Job& job, const Window& window) {
    const int64_t images = job.call.input(0).shape()[0];
    const int64_t groups = job.attribute("groups").integer();
    const Shape weight = job.call.input(1).shape();
    weights = {images, groups, weight[0] / groups, weight[1] * window.taps};
    columns = {images, groups, weight[1] * window.taps, window.outputs};
    result = {images, groups, weight[0] / groups, window.outputs};
  }

  Shape weights_of_one_image() const { return {weights.begin() + 1, weights.end()}; }

  Shape weights, columns, result;
};

Array weight_matrices(const Job& job, const Matrices& matrices) {
  return densified(job.engine, job.input(1))
      .reshaped(matrices.weights_of_one_image())
      .broadcast_to(matrices.weights);
}

// One row per channel and tap, one column per output position; zero in the padding.
Array unfold(const Job& job, const Window& window, const Matrices& matrices) {
  const Array input = job.input(0);
  Array columns = job.engine.scratch(input.dtype, matrices.columns);
  const Elements<Bits> x(input);
  map(job.engine, columns, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = i / window.outputs;
    const int64_t source = window.source(i % window.outputs, row % window.taps);
    return source < 0 ? Bits{0} : x[row / window.taps * window.inputs + source];
  });
  return columns;
}

// The transpose of unfold.
template <class T>
void fold(const Job& job, const Array& result, const Window& window, const Array& columns) {
  const Elements<T> column(columns);
  map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t first_row = i / window.inputs * window.taps;
    T total = 0;
    for (int64_t tap = 0; tap < window.taps; ++tap) {
      const int64_t target = window.target(i % window.inputs, tap);
      if (target >= 0) total += column[(first_row + tap) * window.outputs + target];
    }
    return total;
  });
}

// [channels] as [channels, 1, ...], to broadcast against a result.
Array per_channel(Array bias, int spatial_rank) {
  for (int i = 0; i < spatial_rank; ++i) bias = bias.unsqueezed(1);
  return bias;
}

template <int kSpatialRank>
struct Convolution {
  template <class T>
  static void forward(const Job& job) {
    const Window window = checked_window(job, kSpatialRank);
    const Matrices matrices(job, window);
    const Array result =
        job.result(window.output_shape(matrices.result[0], job.call.input(1).shape()[0]));
    const bool has_bias = job.call.has_input(2);
    const Array products = has_bias ? job.scratch<T>(result.shape) : result;
    job.engine.multiply(products, weight_matrices(job, matrices), unfold(job, window, matrices));
    if (!has_bias) return;
    const Elements<T> product(products);
    const Elements<T> bias(per_channel(job.input(2), kSpatialRank).broadcast_to(result.shape));
    map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) { return product[i] + bias[i]; });
  }

  template <class T>
  static void backward(const Job& job) {
    const Window window = checked_window(job, kSpatialRank);
    const Matrices matrices(job, window);
    const Array cotangent = densified(job.engine, job.cotangent());
    const Array g = cotangent.reshaped(matrices.result);
    if (job.call.wanted(0)) {
      const Array columns = job.scratch<T>(matrices.columns);
      job.engine.multiply(columns, weight_matrices(job, matrices).transposed(), g);
      fold<T>(job, job.gradient(0), window, columns);
    }
    if (job.call.wanted(1)) {
      const Array total = job.scratch<T>(matrices.weights_of_one_image());
      multiply_and_sum_to(job.engine, total, g, unfold(job, window, matrices).transposed());
      copy(job.engine, job.gradient(1), total);
    }
    if (job.call.wanted(2)) {
      sum_to(job.engine, per_channel(job.gradient(2), kSpatialRank), cotangent);
    }
  }
};

const Definitions definitions{define<Convolution<2>>("conv2d", kAccumulates | kMultipliesMatrices)};

}  // namespace
}  // namespace opconform::kernels
