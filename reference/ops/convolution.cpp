#include "reference/families/fast_convolution.hpp"
#include "reference/families/slice_axes.hpp"
#include "reference/families/window.hpp"

namespace opconform::convolution_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kWeight = 1;
constexpr size_t kBias = 2;

/// For each element of a tensor of this shape, its index along one axis.
IndexMap index_along(size_t axis, const Shape& shape) {
  Shape strides(shape.size());
  strides[axis] = 1;
  return strided_positions(shape, strides);
}

Shape kernel_of(const Call& call, size_t spatial_rank) {
  const Shape& weight = call.input(kWeight).shape;
  require(weight.size() == spatial_rank + 2,
          "weight must have one axis per spatial axis, and two more");
  return {weight.begin() + 2, weight.end()};
}

/// Within a group, the weight is [filters, channels, taps], or if transposed [channels, filters,
/// taps].
class Convolution {
 public:
  Convolution(const Call& call, size_t spatial_rank, Window::Kind kind)
      : window_(call, kernel_of(call, spatial_rank), spatial_rank, kind),
        transposed_(kind == Window::Kind::transposed),
        images_(call.input(kX).shape[0]),
        groups_(call.attributes.integer("groups")),
        taps_(element_count(window_.kernel)) {
    const Shape& weight = call.input(kWeight).shape;
    const int64_t channels = call.input(kX).shape[1];
    require(groups_ > 0 && channels % groups_ == 0 && weight[0] % groups_ == 0,
            "groups must divide the input and output channels");
    channels_ = transposed_ ? weight[0] / groups_ : weight[1];
    filters_ = transposed_ ? weight[1] : weight[0] / groups_;
    require(channels_ == channels / groups_, "weight does not suit the input's channels");
    if (call.has(kBias)) require_shape(call.input(kBias), {groups_ * filters_}, "bias");
  }

  [[nodiscard]] int64_t depth() const { return channels_ * taps_; }

  [[nodiscard]] Shape shape() const {
    Shape extents = window_.output;
    extents.insert(extents.begin(), {images_, groups_ * filters_});
    return extents;
  }

  void visit_terms(const TermVisitor& visit) const {
    if (images_ * filters_ == 0) return;
    const int64_t plane = element_count(window_.input);
    const int64_t places = element_count(window_.output);
    const int64_t channel_stride = transposed_ ? filters_ * taps_ : taps_;
    const int64_t filter_stride = transposed_ ? taps_ : depth();
    std::vector<Term> terms(depth());
    std::vector<Term> unpadded(depth());
    window_.for_each_place([&](int64_t place, const IndexMap& taps) {
      size_t count = 0;
      for (int64_t c = 0; c < channels_; ++c) {
        for (int64_t t = 0; t < taps_; ++t) {
          const Term term{c * plane + taps[t], c * channel_stride + t};
          const bool is_padding = taps[t] == kPadding;
          terms[c * taps_ + t] = {is_padding ? kPadding : term.x, term.y};
          unpadded[count] = term;
          count += is_padding ? 0 : 1;
        }
      }
      for (int64_t image = 0, block = 0; image < images_; ++image) {
        for (int64_t group = 0; group < groups_; ++group, ++block) {
          const Term origin{block * channels_ * plane, group * filters_ * depth()};
          visit({block * filters_ * places + place,
                 places,
                 origin,
                 filter_stride,
                 filters_,
                 terms,
                 {unpadded.data(), count}});
        }
      }
    });
  }

  /// An independent part is a sample of x, or an output channel of weight and bias.
  [[nodiscard]] IndependentParts parts(size_t input, const Shape& operand) const {
    if (input == kX) return {images_, index_along(0, operand), index_along(0, shape())};
    return {groups_ * filters_,
            input == kWeight && transposed_
                ? strided_positions({groups_, channels_, filters_, taps_}, {filters_, 0, 1, 0})
                : index_along(0, operand),
            index_along(1, shape())};
  }

  /// The images, and without groups the filters.
  [[nodiscard]] std::vector<SliceAxis> slice_axes(const Call& call) const {
    std::vector<SliceAxis> axes{axis_of_first_input(call, 0)};
    if (groups_ > 1) return axes;
    SliceAxis& filters =
        axes.emplace_back(SliceAxis{filters_, {std::nullopt, transposed_ ? 1 : 0}, 1});
    filters.of_inputs.resize(call.inputs.size());
    if (call.has(kBias)) filters.of_inputs[kBias] = 0;
    return axes;
  }

  /// The elements of x, counted once for each window that holds them.
  [[nodiscard]] int64_t unfolded() const {
    return saturating_product(images_ * groups_ * element_count(window_.output), depth());
  }

 private:
  Window window_;
  bool transposed_;
  int64_t images_;
  int64_t groups_;
  int64_t taps_;
  int64_t channels_ = 0;
  int64_t filters_ = 0;
};

Op convolution(std::string name, size_t spatial_rank, Window::Kind kind = Window::Kind::floor) {
  const auto of = [=](const Call& call) { return Convolution(call, spatial_rank, kind); };
  Contraction definition;
  definition.shape = [=](const Call& call) { return of(call).shape(); };
  definition.depth = [=](const Call& call) { return of(call).depth(); };
  definition.terms = [=](const Call& call, const Shape&, const TermVisitor& visit) {
    of(call).visit_terms(visit);
  };
  definition.bias_positions = [](const Call&, const Shape& output) {
    return index_along(1, output);
  };
  definition.parts = [=](const Call& call, const Shape&, size_t input) {
    return of(call).parts(input, call.input(input).shape);
  };
  definition.slice_axes = [=](const Call& call, const Shape&) { return of(call).slice_axes(call); };
  Op op = contraction(std::move(name), definition);
  op.intermediates = [=](const Call& call) { return of(call).unfolded(); };
  return allowing_fast_convolution(op);
}

const Definitions definitions{
    convolution("conv1d", 1),
    convolution("conv2d", 2),
    convolution("conv3d", 3),
    convolution("conv_transpose1d", 1, Window::Kind::transposed),
    convolution("conv_transpose2d", 2, Window::Kind::transposed),
    convolution("conv_transpose3d", 3, Window::Kind::transposed),
};

}  // namespace
}  // namespace opconform::convolution_ops
