// Linear maps from planes to planes that act on each spatial axis alone.
//
// An Axis has the extents `input` and `output`, and for each output place:
//   Span taps(place)         the inputs that it reads; neither end ever moves back. A tap outside
//                            the axis reads the nearest edge.
//   Span readers(at)         the places that read this input
//   T weight<T>(place, tap)
//   int64_t divisor(place)   of the weighted sum
#pragma once

#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::kernels {

OC_HOST_DEVICE inline int64_t clamp_to_axis(int64_t at, int64_t extent) {
  return at < 0 ? 0 : (at < extent ? at : extent - 1);
}

// Each function handles one axis and recurses into the next.
template <class Axis, int kRank>
struct Separable {
  Axis axes[kRank];

  // An element's plane, and its index along each spatial axis.
  struct Index {
    int64_t plane;
    int64_t along[kRank];
  };

  OC_HOST_DEVICE Index index_of(int64_t position, bool in_output) const {
    Index index{};
    for (int i = kRank - 1; i >= 0; --i) {
      const Divisor& extent = in_output ? axes[i].output : axes[i].input;
      index.along[i] = position % extent;
      position = position / extent;
    }
    index.plane = position;
    return index;
  }

  template <class T>
  OC_HOST_DEVICE T output_at(const Elements<T>& x, int64_t position) const {
    const Index output = index_of(position, true);
    int64_t divisor = 1;
    Span taps[kRank];
    for (int i = 0; i < kRank; ++i) {
      divisor *= axes[i].divisor(output.along[i]);
      taps[i] = axes[i].taps(output.along[i]);
    }
    return weighted_sum<0>(x, output, taps, output.plane) / static_cast<T>(divisor);
  }

  template <int kAxis, class T>
  OC_HOST_DEVICE T weighted_sum(const Elements<T>& x, const Index& output, const Span* taps,
                                int64_t outer) const {
    if constexpr (kAxis == kRank) {
      return x[outer];
    } else {
      const Axis& axis = axes[kAxis];
      const int64_t place = output.along[kAxis];
      T total = 0;
      for (int64_t tap = taps[kAxis].first; tap < taps[kAxis].end; ++tap) {
        const int64_t source = outer * axis.input + clamp_to_axis(tap, axis.input);
        total +=
            axis.template weight<T>(place, tap) * weighted_sum<kAxis + 1>(x, output, taps, source);
      }
      return total;
    }
  }

  template <class T>
  OC_HOST_DEVICE T gradient_at(const Elements<T>& g, int64_t position) const {
    const Index input = index_of(position, false);
    Span readers[kRank];
    for (int i = 0; i < kRank; ++i) readers[i] = axes[i].readers(input.along[i]);
    return collect<0>(g, input, readers, input.plane, 1);
  }

  template <int kAxis, class T>
  OC_HOST_DEVICE T collect(const Elements<T>& g, const Index& input, const Span* readers,
                           int64_t outer, int64_t divisor) const {
    if constexpr (kAxis == kRank) {
      return g[outer] / static_cast<T>(divisor);
    } else {
      const Axis& axis = axes[kAxis];
      const int64_t at = input.along[kAxis];
      T total = 0;
      for (int64_t place = readers[kAxis].first; place < readers[kAxis].end; ++place) {
        // An edge also stands for the taps beyond it.
        const int64_t first = at == 0 ? axis.taps(place).first : at;
        const int64_t end = at + 1 == axis.input ? axis.taps(place).end : at + 1;
        T weight = 0;
        for (int64_t tap = first; tap < end; ++tap) weight += axis.template weight<T>(place, tap);
        total += weight * collect<kAxis + 1>(g, input, readers, outer * axis.output + place,
                                             divisor * axis.divisor(place));
      }
      return total;
    }
  }
};

// Runs the call's direction.
template <class T, class Axis, int kRank>
void resample(const Job& job, const Separable<Axis, kRank>& separable) {
  if (job.call.is_backward()) {
    const Elements<T> g(widened(job.engine, job.cotangent()));
    map(job.engine, job.gradient(0),
        [=] OC_HOST_DEVICE(int64_t i) -> T { return separable.gradient_at(g, i); });
    return;
  }
  const Array input = job.input(0);
  Shape shape{input.shape[0], input.shape[1]};
  for (const Axis& axis : separable.axes) shape.push_back(axis.output);
  const Elements<T> x(widened(job.engine, input));
  map(job.engine, job.result(shape),
      [=] OC_HOST_DEVICE(int64_t i) -> T { return separable.output_at(x, i); });
}

}  // namespace opconform::kernels
