#include "harness/sweep/stretch.hpp"

#include "reference/numbers/vectorised.hpp"

namespace opconform {

Stretch::Stretch(const Result& want, const Tensor& got, const Admission& admission, int64_t first,
                 int64_t end) {
  for (int64_t start = first; start < end; start += Misses::kLongest) {
    const int64_t count = std::min(end - start, Misses::kLongest);
    with_number_type(want.dtype, [&]<class Number>(Number) {
      const auto strip = std::span(got.elements<Number>()).subspan(start, count);
      if (admission.plainly_admits(start, strip)) return;
      for (int64_t i = 0; i < count; ++i) wrong += admission.admits(start + i, strip[i]) ? 0 : 1;
    });
    if (!is_float(want.dtype)) continue;
    unconstrained += vectorised([strip = std::span(want.reals).subspan(start, count)] {
      return std::ranges::count(strip, kInfinity, &Ball::radius);
    });
    const Misses misses(want, got, start, end);
    worst.add(misses);
    if (misses.worst_ulps <= worst_ulp) continue;
    worst_ulp = misses.worst_ulps;
    worst_at = start + misses.at_worst_ulps();
  }
}

}  // namespace opconform
