// Between images and the columns that hold their windows: im2col and col2im.

#include "reference/families/movement.hpp"
#include "reference/families/window.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform::columns_ops {
namespace {

constexpr size_t kSpatialRank = 2;

/// Images are [N, C, H, W], and their columns [N, C * taps, places].
class Patches {
 public:
  Patches(const Shape& images, const Attributes& attributes)
      : images_(images),
        window_(Call{{Tensor::placeholder({DType::float64, images})}, attributes},
                attributes.integers("kernel"), kSpatialRank, Window::Kind::floor) {}

  [[nodiscard]] const Shape& images() const { return images_; }

  [[nodiscard]] Shape columns() const {
    return {images_[0], element_count(Shape{images_[1], element_count(window_.kernel)}),
            element_count(window_.output)};
  }

  /// The pixel of each element of the columns, or kNowhere in the padding.
  [[nodiscard]] IndexMap pixels() const {
    IndexMap pixels(element_count(columns()));
    if (pixels.empty()) return pixels;
    const int64_t area = element_count(window_.input);
    const int64_t places = element_count(window_.output);
    window_.for_each_place([&](int64_t place, const IndexMap& taps) {
      for (int64_t plane = 0, row = 0; plane < images_[0] * images_[1]; ++plane) {
        for (const int64_t tap : taps)
          pixels[row++ * places + place] = tap == kPadding ? kNowhere : plane * area + tap;
      }
    });
    return pixels;
  }

  /// The images and the channels.
  [[nodiscard]] std::vector<SliceAxis> slice_axes() const {
    return {{images_[0], {0}, 0}, {images_[1], {1}, 1}};
  }

 private:
  Shape images_;
  Window window_;
};

Patches of_images(const Call& call) { return {call.input(0).shape, call.attributes}; }

Patches of_columns(const Call& call) {
  const Tensor& x = call.input(0);
  require(is_float(x.dtype), "the input must be a float");
  require(x.rank() == 3, "x must be [N, C * taps, places]");
  const int64_t taps = element_count(checked_shape(call.attributes.integers("kernel")));
  require(taps > 0, "kernel must be positive");
  Shape images = call.attributes.integers("size");
  images.insert(images.begin(), {x.shape[0], x.shape[1] / taps});
  Patches patches(checked_shape(images), call.attributes);
  require_shape(x, patches.columns(), "x");
  return patches;
}

Op unfold() {
  Op op = rearrangement(
      "unfold", [](const Call& call) { return of_images(call).columns(); },
      [](const Call& call, const Shape&) { return of_images(call).pixels(); });
  op.slice_axes = [](const Call& call) { return of_images(call).slice_axes(); };
  return op;
}

void fold(const Call& call, Answer& answer) {
  const IndexMap pixels = of_columns(call).pixels();
  std::vector<Sum<>> sums(answer.results[0].reals.size());
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (pixels[i] != kNowhere) sums[pixels[i]].add(call.input(0).reals[i]);
  }
  write_totals(sums, answer.results[0].reals.data());
}

void fold_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const IndexMap pixels = of_columns(call).pixels();
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (pixels[i] != kNowhere)
      gradients.results[0].reals[i] = upstream.cotangents[0].reals[pixels[i]];
  }
}

/// Each pixel is a part, and one more part holds what falls in the padding.
IndependentParts fold_parts(const Call& call, size_t) {
  const Patches patches = of_columns(call);
  const int64_t count = element_count(patches.images());
  IndependentParts parts{count + 1, patches.pixels(), identity_positions(patches.images())};
  std::ranges::replace(parts.of_input, kNowhere, count);
  return parts;
}

const Definitions definitions{
    unfold(),
    {.name = "fold",
     .infer =
         [](const Call& call) {
           return OutputTypes{{call.input(0).dtype, of_columns(call).images()}};
         },
     .forward = fold,
     .backward = fold_gradient,
     .parts = fold_parts,
     .slice_axes = [](const Call& call) { return of_columns(call).slice_axes(); }},
};

}  // namespace
}  // namespace opconform::columns_ops
