#include "devices/kernels/steps/columns.hpp"

namespace opconform::kernels {
namespace {

// What one tap reads for the places along the last axis.
struct SourceRow {
  int64_t first;  // Its position in the input; -1 in the padding.
  int64_t shift;  // The tap's offset within its window.
};

}  // namespace

void unfold_into(Engine& engine, const Array& columns, const Array& images, Window window) {
  const Window::Axis last = window.axes[window.rank - 1];
  const Divisor rows_per_tap(int64_t{window.outputs} / last.output);
  const Elements<Bits> x(images);
  const auto source_of = [=] OC_HOST_DEVICE(int64_t output_row) {
    const int64_t row = output_row / rows_per_tap;
    const int64_t tap = row % window.taps;
    const int64_t source = window.source_row(output_row % rows_per_tap, tap / last.kernel);
    return SourceRow{source < 0 ? -1 : row / window.taps * window.inputs + source * last.input,
                     tap % last.kernel * last.dilation};
  };
  const auto value_at = [=] OC_HOST_DEVICE(SourceRow source, int64_t place) {
    const int64_t at = last.start(place) + source.shift;
    return source.first < 0 || at < 0 || at >= last.input ? Bits{0} : x[source.first + at];
  };
  map(engine, columns, by_rows(last.output, source_of, value_at));
}

}  // namespace opconform::kernels
