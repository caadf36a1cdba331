// Linear maps from planes to planes that act on each spatial axis alone.
//
// An Axis has the extents `input` and `output`, and for each output place:
//   Span taps(place)         the inputs that it reads; neither end ever moves back. A tap outside
//                            the axis reads the nearest edge.
//   Span readers(at)         the places that read this input
//   T weight<T>(place, tap)
//   int64_t divisor(place)   of the weighted sum
#pragma once

#include "devices/kernels/steps/transfer.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::kernels {

OC_HOST_DEVICE inline int64_t clamp_to_axis(int64_t at, int64_t extent) {
  return at < 0 ? 0 : (at < extent ? at : extent - 1);
}

// Each function handles one axis and recurses into the next.
template <class Axis, int kRank>
struct Separable {
  Axis axes[kRank];

  static constexpr int kLast = kRank - 1;

  // An element's plane and, along each spatial axis, its index and its taps or readers.
  struct Index {
    int64_t plane;
    int64_t along[kRank];
    Span spans[kRank];
  };

  // Fills in all axes but the last.
  OC_HOST_DEVICE Index index_of_row(int64_t row, bool in_output) const {
    Index index{};
    for (int i = kLast - 1; i >= 0; --i) {
      const Divisor& extent = in_output ? axes[i].output : axes[i].input;
      index.along[i] = row % extent;
      index.spans[i] = in_output ? axes[i].taps(index.along[i]) : axes[i].readers(index.along[i]);
      row = row / extent;
    }
    index.plane = row;
    return index;
  }

  template <class T>
  OC_HOST_DEVICE T output_at(const Elements<T>& x, Index output, int64_t column) const {
    output.along[kLast] = column;
    output.spans[kLast] = axes[kLast].taps(column);
    int64_t divisor = 1;
    for (int i = 0; i < kRank; ++i) divisor *= axes[i].divisor(output.along[i]);
    return weighted_sum<0>(x, output, output.plane) / static_cast<T>(divisor);
  }

  template <int kAxis, class T>
  OC_HOST_DEVICE T weighted_sum(const Elements<T>& x, const Index& output, int64_t outer) const {
    if constexpr (kAxis == kRank) {
      return x[outer];
    } else {
      const Axis& axis = axes[kAxis];
      const int64_t place = output.along[kAxis];
      T total = 0;
      for (int64_t tap = output.spans[kAxis].first; tap < output.spans[kAxis].end; ++tap) {
        const int64_t source = outer * axis.input + clamp_to_axis(tap, axis.input);
        total += axis.template weight<T>(place, tap) * weighted_sum<kAxis + 1>(x, output, source);
      }
      return total;
    }
  }

  template <class T>
  OC_HOST_DEVICE T gradient_at(const Elements<T>& g, Index input, int64_t column) const {
    input.along[kLast] = column;
    input.spans[kLast] = axes[kLast].readers(column);
    return collect<0>(g, input, input.plane, 1);
  }

  template <int kAxis, class T>
  OC_HOST_DEVICE T collect(const Elements<T>& g, const Index& input, int64_t outer,
                           int64_t divisor) const {
    if constexpr (kAxis == kRank) {
      return g[outer] / static_cast<T>(divisor);
    } else {
      const Axis& axis = axes[kAxis];
      const int64_t at = input.along[kAxis];
      T total = 0;
      for (int64_t place = input.spans[kAxis].first; place < input.spans[kAxis].end; ++place) {
        // An edge also stands for the taps beyond it.
        const int64_t first = at == 0 ? axis.taps(place).first : at;
        const int64_t end = at + 1 == axis.input ? axis.taps(place).end : at + 1;
        T weight = 0;
        for (int64_t tap = first; tap < end; ++tap) weight += axis.template weight<T>(place, tap);
        total += weight * collect<kAxis + 1>(g, input, outer * axis.output + place,
                                             divisor * axis.divisor(place));
      }
      return total;
    }
  }
};

// Runs forward or backward, as the call says.
template <class T, class Axis, int kRank>
void resample(const Job& job, const Separable<Axis, kRank>& separable) {
  using Index = typename Separable<Axis, kRank>::Index;
  const bool forward = !job.call.is_backward();
  const Axis& last = separable.axes[kRank - 1];
  const Elements<T> source(widened(job.engine, forward ? job.input(0) : job.cotangent()));
  const auto index_of = [=] OC_HOST_DEVICE(int64_t row) {
    return separable.index_of_row(row, forward);
  };
  if (!forward) {
    const auto gradient_at = [=] OC_HOST_DEVICE(const Index& input, int64_t column) -> T {
      return separable.gradient_at(source, input, column);
    };
    return map(job.engine, job.gradient(0), by_rows(last.input, index_of, gradient_at));
  }
  Shape shape = job.call.input(0).shape();
  for (int i = 0; i < kRank; ++i) shape[2 + i] = separable.axes[i].output;
  const auto output_at = [=] OC_HOST_DEVICE(const Index& output, int64_t column) -> T {
    return separable.output_at(source, output, column);
  };
  map(job.engine, job.result(shape), by_rows(last.output, index_of, output_at));
}

}  // namespace opconform::kernels
