// Convolution as matrix products: per image and group, the weights times the unfolded input. A
// transposed convolution runs the same two maps the other way round.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/columns.hpp"
#include "devices/kernels/steps/intermediates.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::kernels::convolution_ops {
namespace {

constexpr DTypes kConvolved = kFloats | DTypes{OC_INT8, OC_UINT8};

// The "fine" tensor is the one that the window slides over: a convolution's input, or a transposed
// convolution's result. The "coarse" tensor is the other, with an element per place of the window.
struct Geometry {
  Geometry(const Job& job, int spatial_rank, bool transposed)
      : weight(job.data_input(1).shape), groups(job.attribute("groups").integer()) {
    const Shape x = job.data_input(0).shape;
    require(static_cast<int>(x.size()) == spatial_rank + 2 && weight.size() == x.size(), "input ",
            x, " and weight ", weight, " must have rank ", spatial_rank + 2);
    require(groups > 0 && weight[0] % groups == 0 &&
                x[1] == (transposed ? weight[0] : weight[1] * groups),
            "input ", x, " and weight ", weight, " do not form ", groups, " groups");
    images = x[0];
    window = (transposed ? Window::of_transposed_convolution : Window::of_convolution)(
        job.call, Shape(weight.begin() + 2, weight.end()));
    result = transposed ? window.input_shape(images, weight[1] * groups)
                        : window.output_shape(images, weight[0]);
    if (!job.call.has_input(2)) return;
    const Tensor bias = job.call.input(2);
    require(bias.shape() == Shape{result[1]}, "bias ", bias.shape(), " does not suit weight ",
            weight);
    require(bias.dtype() == job.result_dtype(), "bias is ", dtype_name(bias.dtype()), ", not ",
            dtype_name(job.result_dtype()));
  }

  // Stacks of matrices, with coarse = weights * columns.
  Shape weights() const { return {groups, weight[0] / groups, weight[1] * window.taps}; }
  Shape columns() const { return {images, groups, weight[1] * window.taps, window.outputs}; }
  Shape coarse() const { return {images, groups, weight[0] / groups, window.outputs}; }

  // [channels] as [channels, 1, ...], to broadcast against a result.
  Array per_channel(Array bias) const {
    for (int i = 0; i < window.rank; ++i) bias = bias.unsqueezed(1);
    return bias;
  }

  Shape weight;
  int64_t groups;
  int64_t images;
  Window window;
  Shape result;
};

Array weight_matrices(const Job& job, const Geometry& geometry) {
  Shape repeated = geometry.weights();
  repeated.insert(repeated.begin(), geometry.images);
  return densified(job.engine, job.input(1)).reshaped(geometry.weights()).broadcast_to(repeated);
}

Array coarse_matrices(const Job& job, const Geometry& geometry, const Array& coarse) {
  return densified(job.engine, coarse).reshaped(geometry.coarse());
}

Array unfold(const Job& job, const Geometry& geometry, const Array& fine) {
  Array columns = job.engine.scratch(fine.dtype, geometry.columns());
  unfold_into(job.engine, columns, fine, geometry.window);
  return columns;
}

// Sets `fine` to the transposed convolution of the matrices `coarse`.
template <class T, int kRank>
void convolve_transposed(const Job& job, const Geometry& geometry, const Array& fine,
                         const Array& coarse) {
  const Array columns = multiplied<T>(job, weight_matrices(job, geometry).transposed(), coarse);
  fold_into<T, kRank>(job.engine, fine, columns, geometry.window);
}

template <class T, int kRank, bool kTransposed>
void convolve(const Job& job, const Geometry& geometry) {
  const Array result = job.result(geometry.result);
  const bool has_bias = job.call.has_input(2);
  const Array products = has_bias ? job.scratch<T>(result.shape) : result;
  if constexpr (kTransposed) {
    convolve_transposed<T, kRank>(job, geometry, products,
                                  coarse_matrices(job, geometry, job.input(0)));
  } else {
    job.engine.multiply(products, weight_matrices(job, geometry),
                        unfold(job, geometry, job.input(0)));
  }
  if (!has_bias) return;
  const Elements<T> product(products);
  const Elements<T> bias(geometry.per_channel(job.input(2)).broadcast_to(result.shape));
  map(job.engine, result, zipped(SumFold<T>{}, product, bias));
}

template <class T, int kRank>
void gradients(const Job& job, const Geometry& geometry, bool transposed) {
  const Array cotangent = job.cotangent();
  const Array coarse = coarse_matrices(job, geometry, transposed ? job.input(0) : cotangent);
  const bool unfolds = job.call.wanted(1) || (transposed && job.call.wanted(0));
  const Array columns =
      unfolds ? unfold(job, geometry, transposed ? cotangent : job.input(0)) : Array{};
  if (job.call.wanted(0) && transposed) {
    job.engine.multiply(job.gradient(0), weight_matrices(job, geometry), columns);
  } else if (job.call.wanted(0)) {
    convolve_transposed<T, kRank>(job, geometry, job.gradient(0), coarse);
  }
  if (job.call.wanted(1)) {
    const Array total = job.scratch<T>(geometry.weights());
    multiply_and_sum_to(job.engine, total, coarse, columns.transposed());
    copy(job.engine, job.gradient(1), total);
  }
  if (job.call.wanted(2)) sum_to(job.engine, geometry.per_channel(job.gradient(2)), cotangent);
}

template <int kSpatialRank, bool kTransposed>
struct Convolution {
  template <class T>
  static void forward(const Job& job) {
    convolve<T, kSpatialRank, kTransposed>(job, Geometry(job, kSpatialRank, kTransposed));
  }

  template <class T>
  static void backward(const Job& job) {
    gradients<T, kSpatialRank>(job, Geometry(job, kSpatialRank, kTransposed), kTransposed);
  }
};

template <int kSpatialRank, bool kTransposed = false>
Op convolution(const char* name) {
  return define<Convolution<kSpatialRank, kTransposed>, kConvolved>(
      name, kAccumulates | kMultipliesMatrices | kWidensBytes, {"bias"});
}

const Definitions definitions{
    convolution<1>("conv1d"),
    convolution<2>("conv2d"),
    convolution<3>("conv3d"),
    convolution<1, true>("conv_transpose1d"),
    convolution<2, true>("conv_transpose2d"),
    convolution<3, true>("conv_transpose3d"),
    convolution<1>("conv1d.asymmetric"),
    convolution<2>("conv2d.asymmetric"),
    convolution<3>("conv3d.asymmetric"),
    convolution<1, true>("conv_transpose1d.asymmetric"),
    convolution<2, true>("conv_transpose2d.asymmetric"),
    convolution<3, true>("conv_transpose3d.asymmetric"),
};

}  // namespace
}  // namespace opconform::kernels::convolution_ops
