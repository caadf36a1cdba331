// im2col and col2im as ops of their own.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/image_window.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/columns.hpp"

namespace opconform::kernels::patches_ops {
namespace {

constexpr int kPatchRank = 2;

Window patch_window(const Job& job, const Shape& images) {
  const Shape kernel = job.attribute("kernel").integers();
  require(kernel.size() == kPatchRank, "kernel ", kernel, " must have two items");
  return window_over(images, job.call, kernel);
}

Shape columns_of(const Shape& images, const Window& window) {
  return {images[0], images[1] * window.taps, window.outputs};
}

void unfold_patches(const Job& job) {
  const Array x = job.input(0);
  const Window window = patch_window(job, x.shape);
  unfold_into(job.engine, job.result(columns_of(x.shape, window)), x, window);
}

void unfold_backward(const Job& job) {
  const Array gradient = job.gradient(0);
  const Window window = patch_window(job, gradient.shape);
  if (job.call.dtype() == OC_FLOAT64) {
    fold_into<double, kPatchRank>(job.engine, gradient, job.cotangent(), window);
  } else {
    fold_into<float, kPatchRank>(job.engine, gradient, job.cotangent(), window);
  }
}

struct FoldPatches {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.input(0);
    require(x.rank() == 3, "an input of shape ", x.shape, " is not [N, C * taps, places]");
    Shape images = job.attribute("size").integers();
    images.insert(images.begin(), {x.shape[0], 1});
    const Window window = patch_window(job, checked_shape(images));
    images[1] = x.shape[1] / window.taps;
    require(x.shape == columns_of(images, window), "images of shape ", images, " have columns ",
            columns_of(images, window), ", not ", x.shape);
    fold_into<T, kPatchRank>(job.engine, job.result(images), x, window);
  }

  template <class T>
  static void backward(const Job& job) {
    const Array cotangent = job.cotangent();
    unfold_into(job.engine, job.gradient(0), cotangent, patch_window(job, cotangent.shape));
  }
};

const Definitions definitions{
    {"unfold", kCommonDTypes, kMovesData | kExact, unfold_patches, unfold_backward},
    define<FoldPatches>("fold", kGradientMovesData),
};

}  // namespace
}  // namespace opconform::kernels::patches_ops
