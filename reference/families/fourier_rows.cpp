#include "reference/families/fourier_rows.hpp"

#include <optional>

#include "reference/families/dft.hpp"

namespace opconform {
namespace {

/// A butterfly loses about 4 roundings of its operands. The rest is for twiddles from rounded
/// angles, and for the longer transforms inside Bluestein's and Rader's algorithms.
constexpr double kRoundingsPerStage = 8;
/// A plain DFT may put so many terms through one accumulator. To allow any number would hide an
/// error of 1% in long rows, which no kernel transforms in quadratic time.
constexpr double kLongestPlainSum = 8192;

/// The rows of one side of a transform.
struct FourierSide {
  AxisSplit split;
  int64_t components;
  int64_t n;
  bool is_mirrored;
  /// The elements of a row that are points.
  int64_t used;

  FourierSide(const Tensor& tensor, int64_t axis, Points points, int64_t n)
      : split(tensor.shape, axis),
        components(components_of(tensor.dtype)),
        n(n),
        is_mirrored(points == Points::mirrored_half),
        used(std::min(split.length, count_of(points, n))) {}

  /// Of the real component of a row's first element.
  [[nodiscard]] int64_t start(int64_t row) const {
    return components * split.position(row / split.inner, 0, row % split.inner);
  }
  [[nodiscard]] int64_t step() const { return components * split.inner; }
  [[nodiscard]] double weight(int64_t point) const {
    return is_mirrored && point != 0 && 2 * point != n ? 2 : 1;
  }
};

struct PointComponent {
  int64_t point;
  int64_t component;
};

/// What the bound needs to know about a row of the input.
struct RowSummary {
  /// Totals over the finite components.
  double magnitude = 0;
  double radius = 0;
  /// The points that are not zero.
  double terms = 0;
  std::optional<PointComponent> nan;
  /// A component is infinite or unconstrained.
  bool is_unbounded = false;
};

/// Reads a row as zero-padded points. Components that are not finite are read as zero.
RowSummary read_points(const Ball* row, const FourierSide& side, Dft::Values& points) {
  RowSummary summary;
  points.assign(side.n, 0);
  for (int64_t j = 0; j < side.used; ++j, row += side.step()) {
    const double weight = side.weight(j);
    std::array<double, 2> value{};
    double magnitude = 0;
    for (int64_t component = 0; component < side.components; ++component) {
      const Ball x = row[component];
      if (x.is_finite()) {
        value[component] = weight * x.value;
        magnitude += weight * x.reach();
        summary.radius += weight * x.radius;
      } else if (is_exact_nan(x)) {
        summary.nan = {j, component};
      } else {
        summary.is_unbounded = true;
      }
    }
    points[j] = {value[0], value[1]};
    summary.magnitude += magnitude;
    summary.terms += magnitude > 0 ? weight : 0;
  }
  return summary;
}

/// One radius serves a whole row, before it is scaled. An FFT loses a few roundings of the row's
/// 1-norm at each stage. A plain DFT rounds a partial sum for each term, and a partial sum is about
/// as large as the spectrum's peak at most.
double radius_of_row(const RowSummary& row, const Dft::Values& spectrum) {
  const StepLoss& step = current_arithmetic.step;
  const double padded = 4 * static_cast<double>(spectrum.size());
  // Bluestein's convolution may leave all its scaling to the end.
  if (row.is_unbounded || !(row.magnitude * padded * padded < step.format->largest))
    return kInfinity;
  if (row.magnitude == 0) return 0;
  double peak = 0;
  for (const std::complex<double> y : spectrum)
    peak = std::max({peak, std::abs(y.real()), std::abs(y.imag())});
  const double roundings = kRoundingsPerStage * std::log2(padded);
  const double in_stages = roundings * (step.relative * row.magnitude + padded * step.underflow);
  const double in_sums =
      std::min(row.terms, kLongestPlainSum) * 2 * step.relative * (peak + row.radius);
  return row.radius + in_stages + in_sums;
}

/// Whether the one enters the other with a factor that is not zero. That is the cosine of their
/// angle between like components, and else its sine.
bool enters(PointComponent input, PointComponent output, int64_t n) {
  const int64_t in_quarter_turns = 4 * (input.point * output.point % n) % (2 * n);
  return in_quarter_turns != (input.component == output.component ? n : 0);
}

}  // namespace

void FourierTransform::apply(const Tensor& input, int64_t axis, Tensor& output) const {
  if (input.reals.empty() || output.reals.empty()) return;
  const FourierSide source(input, axis, from, n);
  const FourierSide target(output, axis, to, n);
  const Dft dft(n);
  Dft::Values points;
  for (int64_t row = 0; row < source.split.outer * source.split.inner; ++row) {
    const RowSummary summary = read_points(&input.reals[source.start(row)], source, points);
    dft.apply(points);
    if (is_inverse) std::reverse(points.begin() + 1, points.end());
    const double radius = radius_of_row(summary, points);
    for (int64_t k = 0; k < target.used; ++k) {
      const double factor = scale * target.weight(k);
      for (int64_t component = 0; component < target.components; ++component) {
        Ball& y = output.reals[target.start(row) + k * target.step() + component];
        y = {factor * (component == 0 ? points[k].real() : points[k].imag()), factor * radius};
        // A kernel may skip a factor of zero, and so may or may not spread a NaN through it.
        if (summary.nan && !summary.is_unbounded && enters(*summary.nan, {k, component}, n)) {
          y = kNaN;
        } else if (summary.nan || summary.is_unbounded) {
          y = unconstrained(kNaN);
        }
      }
    }
  }
}

}  // namespace opconform
