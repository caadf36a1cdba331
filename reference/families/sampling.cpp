#include "reference/families/sampling.hpp"

#include <utility>

#include "reference/families/ties.hpp"
#include "reference/families/window.hpp"

namespace opconform {
namespace {

/// The most that a coordinate may be off, in pixels. The limit keeps a stencil short.
constexpr double kLargestUncertainty = 1;
/// The number of pixels that a bicubic sample reads.
constexpr int64_t kMostPixels = 16;
/// What a weight can lose, in roundings. Horner's rule on the outer piece of the cubic passes
/// through 4.5 on its way to almost 0.
constexpr double kLinearRoundings = 2;
constexpr double kCubicRoundings = 24;

double cubic_weight(double distance) {
  constexpr double kA = -0.75;
  if (distance >= 2) return 0;
  return distance <= 1 ? ((kA + 2) * distance - (kA + 3)) * distance * distance + 1
                       : kA * (distance - 1) * (distance - 2) * (distance - 2);
}

struct Pixel {
  int64_t position;  ///< Within a plane.
  Ball weight;
};

using Pixels = boost::container::static_vector<Pixel, Stencil::kMostTaps * Stencil::kMostTaps>;

Pixels pixels_of(const Sample& sample, const Shape& x) {
  Pixels pixels;
  sample.for_each_pixel(x, [&](int64_t position, const auto& row, const auto& column) {
    pixels.push_back({position, row.weight * column.weight});
  });
  return pixels;
}

Ball blended(const Pixels& pixels, const Ball* plane) {
  Sum<> sum;
  for (const auto& [position, weight] : pixels) sum.add_product(weight, plane[position]);
  const Ball total = sum.total();
  return total.is_finite() ? total : unconstrained(total.value);
}

void choose(const Pixels& pixels, const Ball* plane, int64_t output, Result& y) {
  for (size_t i = 0; i < pixels.size(); ++i) {
    Ball pixel = plane[pixels[i].position];
    // A kernel may read the edge and multiply it by zero.
    if (pixels[i].weight.is_exactly(0)) pixel = pixel.is_finite() ? 0 : unconstrained(0);
    if (i == 0) {
      y.reals[output] = pixel;
    } else {
      y.also_accept(output, pixel);
    }
  }
}

void gather(const Sample& sample, const Tensor& x, Result& y) {
  const Pixels pixels = pixels_of(sample, x.shape);
  for (int64_t plane = sample.first_plane; plane < sample.end_plane; ++plane) {
    const int64_t output = plane * plane_size(y.shape) + sample.place;
    const Ball* image = &x.reals[plane * plane_size(x.shape)];
    if (sample.is_lost()) {
      y.reals[output] = unconstrained(0);
    } else if (sample.rows.chooses()) {
      choose(pixels, image, output, y);
    } else {
      y.reals[output] = blended(pixels, image);
    }
  }
}

void spread(const Sample& sample, const Tensor& cotangent, const Shape& x,
            std::vector<Sum<>>& sums) {
  const Pixels pixels = pixels_of(sample, x);
  for (int64_t plane = sample.first_plane; plane < sample.end_plane; ++plane) {
    Ball g = cotangent.reals[plane * plane_size(cotangent.shape) + sample.place];
    if (sample.rows.chooses()) g = share_of(g, pixels.size());
    Sum<>* image = &sums[plane * plane_size(x)];
    for (const auto& [position, weight] : pixels) image[position].add(weight * g);
  }
}

}  // namespace

void sampled_ranges(const Call& call, Ranges& ranges) {
  const Tensor& x = call.input(0);
  const double rounding = current_arithmetic.step.relative;
  const bool is_cubic = call.attributes.text("mode") == "bicubic";
  const bool pads_with_zeros = call.attributes.find("padding_mode") != nullptr &&
                               call.attributes.text("padding_mode") == "zeros";
  // Along one axis: the largest sum of the weights' magnitudes, and how far off they can be in all.
  const double gain = is_cubic ? 1.375 : 1;
  const auto gain_along = [&](int64_t extent) {
    // Where neighbouring indices round to one number, a pixel may count twice or not at all.
    const bool blurs_indices = static_cast<double>(extent) * rounding >= 0.5;
    return gain + (is_cubic ? 4 * kCubicRoundings : 2 * kLinearRoundings) * rounding +
           (blurs_indices ? gain : 0);
  };
  const double taps = is_cubic ? kMostPixels : 4;
  const double of_sum = 1 + 2 * taps * current_arithmetic.sum.relative + 4 * rounding;
  const double loss = gain_along(x.shape[2]) * gain_along(x.shape[3]) * of_sum - gain * gain;
  const double underflow =
      taps * std::max(current_arithmetic.step.underflow, current_arithmetic.sum.underflow);

  const int64_t planes = x.shape[0] * x.shape[1];
  const int64_t outputs = std::ssize(ranges) / planes;
  for (int64_t plane = 0; plane < planes; ++plane) {
    const auto pixels =
        std::span(x.reals).subspan(plane * plane_size(x.shape), plane_size(x.shape));
    Ball all = pads_with_zeros ? 0 : pixels.front();
    for (const Ball pixel : pixels) all = between(all, pixel);
    all.radius = all.radius * gain * gain + all.reach() * (loss + underflow) + underflow;
    const bool is_safe = all.reach() < std::min(current_arithmetic.step.format->largest,
                                                current_arithmetic.sum.format->largest);
    std::fill_n(ranges.begin() + plane * outputs, outputs,
                is_safe ? std::optional(Range{all.low(), all.high()}) : std::nullopt);
  }
}

Ball coordinate(double position) {
  if (!std::isfinite(position)) return unconstrained(position);
  return {position, 8 * current_arithmetic.step.relative * (std::abs(position) + 1)};
}

void Stencil::add(double index, int64_t extent, Outside outside, Ball weight, Ball slope) {
  const double nearest = std::clamp(index, 0.0, static_cast<double>(extent - 1));
  const bool is_zero = outside == Outside::zero && nearest != index;
  taps_.push_back({static_cast<int64_t>(nearest), is_zero ? 0 : weight, is_zero ? 0 : slope});
}

Stencil Stencil::choice(double nominal, double first, double last, int64_t extent,
                        Outside outside) {
  const double beyond = outside == Outside::zero ? 1 : 0;
  for (double* index : {&nominal, &first, &last})
    *index = std::clamp(*index, -beyond, static_cast<double>(extent - 1) + beyond);
  Stencil stencil;
  if (!(last - first <= 2 * kLargestUncertainty) || std::isnan(nominal)) return stencil;
  stencil.chooses_ = true;
  stencil.add(nominal, extent, outside, 1);
  for (int step = 0; first + step <= last; ++step) {
    if (first + step != nominal) stencil.add(first + step, extent, outside, 1);
  }
  return stencil;
}

// A weight is a continuous function of the distance, so it does not matter where a floor falls.
// Pixels of weight zero are taps too: a kernel may multiply by it.
template <class Weigh>
Stencil Stencil::blend(Ball at, double support, int64_t extent, Outside outside, Weigh weigh) {
  Stencil stencil;
  if (!is_in_range(at) || at.radius > kLargestUncertainty) return stencil;
  const double first = std::ceil(at.low() - support);
  for (int step = 0; first + step <= at.high() + support; ++step) {
    const auto [weight, slope] = weigh(at.value - (first + step));
    stencil.add(first + step, extent, outside, weight, slope);
  }
  return stencil;
}

Stencil Stencil::linear(Ball at, int64_t extent, Outside outside) {
  const double radius = at.radius + kLinearRoundings * current_arithmetic.step.relative;
  return blend(at, 1, extent, outside, [&](double offset) {
    const double distance = std::abs(offset);
    const double towards = offset < 0 ? 1 : -1;
    const Ball slope = distance <= at.radius       ? between(-1, 1)
                       : distance >= 1 - at.radius ? between(0, towards)
                                                   : towards;
    return std::pair(Ball(std::max(1 - distance, 0.0), radius), slope);
  });
}

Stencil Stencil::cubic(Ball at, int64_t extent) {
  constexpr double kSteepest = 1.35;
  const double radius = kSteepest * at.radius + kCubicRoundings * current_arithmetic.step.relative;
  return blend(at, 2, extent, Outside::edge, [&](double offset) {
    return std::pair(Ball(cubic_weight(std::abs(offset)), radius), Ball());
  });
}

Op sampling(std::string name, Shape (*shape)(const Call&),
            void (*samples)(const Call&, const SampleVisitor&)) {
  Op op{.name = std::move(name)};
  op.infer = [=](const Call& call) {
    require(is_float(call.input(0).dtype), "the input must be a float");
    spatial_extents(call, 2);
    return OutputTypes{{call.input(0).dtype, shape(call)}};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    samples(call, [&](const Sample& sample) { gather(sample, call.input(0), answer.results[0]); });
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    const Shape& x = call.input(0).shape;
    std::vector<Sum<>> sums(element_count(x));
    std::vector<bool> is_lost(x[0] * x[1]);
    samples(call, [&](const Sample& sample) {
      if (sample.is_lost())
        std::fill(is_lost.begin() + sample.first_plane, is_lost.begin() + sample.end_plane, true);
      spread(sample, upstream.cotangents[0], x, sums);
    });
    for (size_t plane = 0, i = 0; plane < is_lost.size(); ++plane) {
      for (const size_t end = i + plane_size(x); i < end; ++i)
        gradients.results[0].reals[i] = is_lost[plane] ? unconstrained(0) : sums[i].total();
    }
  };
  op.parts = [=](const Call& call, size_t) { return plane_parts(call, shape(call)); };
  op.work = [=](const Call& call) { return element_count(shape(call)) * kMostPixels; };
  op.intermediates = op.work;
  return op;
}

}  // namespace opconform
