#include "harness/modes/sweep/range_stats.hpp"

#include "reference/numbers/vectorised.hpp"

namespace opconform {

RangeStats::RangeStats(const Result& want, const Tensor& got, const Admission& admission,
                       int64_t first, int64_t end) {
  for (int64_t start = first; start < end; start += ElementErrors::kLongest) {
    const int64_t count = std::min(end - start, ElementErrors::kLongest);
    with_number_type(want.dtype, [&]<class Number>(Number) {
      const auto strip = std::span(got.elements<Number>()).subspan(start, count);
      if (admission.plainly_admits(start, strip)) return;
      for (int64_t i = 0; i < count; ++i) wrong += admission.admits(start + i, strip[i]) ? 0 : 1;
    });
    if (!is_float(want.dtype)) continue;
    unconstrained += vectorised([strip = std::span(want.reals).subspan(start, count)] {
      return std::ranges::count(strip, kInfinity, &Ball::radius);
    });
    const ElementErrors errors(want, got, start, end);
    worst.add(errors);
    if (errors.worst_ulps <= worst_ulp) continue;
    worst_ulp = errors.worst_ulps;
    worst_at = start + errors.at_worst_ulps();
  }
}

}  // namespace opconform
