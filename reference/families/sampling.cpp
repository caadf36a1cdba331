#include "reference/families/sampling.hpp"

#include <utility>

#include "reference/families/ties.hpp"
#include "reference/families/window.hpp"

namespace opconform {
namespace {

/// In pixels. It keeps a stencil short.
constexpr double kLargestUncertainty = 1;
/// A bicubic sample's.
constexpr int64_t kMostPixels = 16;

double cubic_weight(double distance) {
  constexpr double kA = -0.75;
  if (distance >= 2) return 0;
  return distance <= 1 ? ((kA + 2) * distance - (kA + 3)) * distance * distance + 1
                       : kA * (distance - 1) * (distance - 2) * (distance - 2);
}

Ball blended(const Sample& sample, const Tensor& x) {
  Sum<> sum;
  sample.for_each_pixel(x.shape, [&](int64_t position, const auto& row, const auto& column) {
    sum.add_product(row.weight * column.weight, x.reals[position]);
  });
  const Ball total = sum.total();
  return total.is_finite() ? total : unconstrained(total.value);
}

void choose(const Sample& sample, const Tensor& x, Result& y) {
  bool is_first = true;
  sample.for_each_pixel(x.shape, [&](int64_t position, const auto& row, const auto& column) {
    Ball pixel = x.reals[position];
    // A kernel may read the edge and multiply it by zero.
    if (row.weight.is_exactly(0) || column.weight.is_exactly(0))
      pixel = pixel.is_finite() ? 0 : unconstrained(0);
    if (std::exchange(is_first, false)) {
      y.reals[sample.output] = pixel;
    } else {
      y.also_accept(sample.output, pixel);
    }
  });
}

void spread(const Sample& sample, Ball cotangent, const Shape& x, std::vector<Sum<>>& sums) {
  if (sample.rows.chooses())
    cotangent = share_of(cotangent, sample.rows.taps().size() * sample.columns.taps().size());
  sample.for_each_pixel(x, [&](int64_t position, const auto& row, const auto& column) {
    sums[position].add(row.weight * column.weight * cotangent);
  });
}

}  // namespace

Ball coordinate(double position) {
  if (!std::isfinite(position)) return unconstrained(position);
  return {position, 8 * current_arithmetic.step.relative * (std::abs(position) + 1)};
}

void Stencil::add(double index, int64_t extent, Outside outside, Ball weight, Ball slope) {
  const double nearest = std::clamp(index, 0.0, static_cast<double>(extent - 1));
  const bool is_zero = outside == Outside::zero && nearest != index;
  taps_[count_++] = {static_cast<int64_t>(nearest), is_zero ? 0 : weight, is_zero ? 0 : slope};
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
  if (!at.is_finite() || at.radius > kLargestUncertainty) return stencil;
  const double first = std::ceil(at.low() - support);
  for (int step = 0; first + step <= at.high() + support; ++step) {
    const auto [weight, slope] = weigh(at.value - (first + step));
    stencil.add(first + step, extent, outside, weight, slope);
  }
  return stencil;
}

Stencil Stencil::linear(Ball at, int64_t extent, Outside outside) {
  const double radius = at.radius + 2 * current_arithmetic.step.relative;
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
  // Horner's rule on the outer piece passes through 4.5 on its way to almost 0.
  constexpr double kRoundings = 24;
  const double radius = kSteepest * at.radius + kRoundings * current_arithmetic.step.relative;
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
    Result& y = answer.results[0];
    samples(call, [&](const Sample& sample) {
      if (sample.is_lost()) {
        y.reals[sample.output] = unconstrained(0);
      } else if (sample.rows.chooses()) {
        choose(sample, call.input(0), y);
      } else {
        y.reals[sample.output] = blended(sample, call.input(0));
      }
    });
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    const Shape& x = call.input(0).shape;
    std::vector<Sum<>> sums(element_count(x));
    std::vector<bool> is_lost(x[0] * x[1]);
    samples(call, [&](const Sample& sample) {
      if (sample.is_lost()) is_lost[sample.plane] = true;
      spread(sample, upstream.cotangents[0].reals[sample.output], x, sums);
    });
    for (size_t i = 0; i < sums.size(); ++i)
      gradients.results[0].reals[i] =
          is_lost[i / (x[2] * x[3])] ? unconstrained(0) : sums[i].total();
  };
  op.lanes = [=](const Call& call, size_t) { return plane_lanes(call, shape(call)); };
  op.work = [=](const Call& call) { return element_count(shape(call)) * kMostPixels; };
  return op;
}

}  // namespace opconform
