// Counting the elements that fall between edges.

#include "reference/families/ranking.hpp"
#include "reference/families/rows.hpp"

namespace opconform::histogram_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kEdges = 1;
constexpr size_t kWeight = 2;

bool has_range(const Call& call) { return !call.attributes.is_null("min"); }

int64_t bin_count(const Call& call) {
  return call.has(kEdges) ? call.input(kEdges).count() - 1 : call.attributes.integer("bins");
}

OutputTypes histogram_types(const Call& call) {
  const Tensor& x = call.input(kX);
  require(is_float(x.dtype), "the input must be a float");
  require(has_range(call) != call.attributes.is_null("max"), "min and max go together");
  if (call.has(kEdges)) {
    require_same_dtype(x, call.input(kEdges));
    require(call.input(kEdges).rank() == 1, "edges must be a vector");
    require(!has_range(call), "edges take the place of min and max");
  } else if (has_range(call)) {
    const double width = call.attributes.real("max") - call.attributes.real("min");
    require(std::isfinite(width) && width >= 0, "min and max must be finite and in order");
  }
  if (call.has(kWeight)) {
    require_same_dtype(x, call.input(kWeight));
    require_shape(call.input(kWeight), x.shape, "weight");
  }
  const int64_t bins = bin_count(call);
  require(bins > 0 && bins < INT64_MAX, "there must be at least one bin");
  return {{x.dtype, {bins}}, {x.dtype, {bins + 1}}};
}

/// A number that a kernel may round to the dtype before it compares with it.
Ball as_edge(double x, DType dtype) {
  return as_stored(x, dtype) == x ? x : through_storage(constant(x), dtype);
}

/// The outer edges of equal bins.
std::pair<Ball, Ball> range_of(const Call& call) {
  const Tensor& x = call.input(kX);
  Ball low = 0;
  Ball high = 1;
  if (has_range(call)) {
    low = as_edge(call.attributes.real("min"), x.dtype);
    high = as_edge(call.attributes.real("max"), x.dtype);
  } else if (!x.reals.empty()) {
    low = smallest_of(x.reals);
    high = largest_of(x.reals);
    require(std::isfinite(high.value - low.value), "without min and max, x must be finite");
  }
  if (!ties_with(low, high)) return {low, high};
  if (!low.is_exact() || !high.is_exact())
    return {unconstrained(low.value), unconstrained(high.value)};
  return {as_edge(low.value - 0.5, x.dtype), as_edge(high.value + 0.5, x.dtype)};
}

/// The edges of a call's bins.
struct Edges {
  Row balls;
  /// Every formula finds the bin of an element that lies just on one of them.
  bool are_hit_exactly = false;
};

// The error of an inner edge also covers a kernel that finds a bin by scaling the element.
Edges equal_bins(const Call& call) {
  const auto [low, high] = range_of(call);
  const int64_t bins = bin_count(call);
  const double width = (high.value - low.value) / static_cast<double>(bins);
  const StepLoss& step = current_arithmetic.step;
  const double radius = std::max(low.radius, high.radius) +
                        8 * (step.relative * (low.reach() + high.reach()) + step.underflow) +
                        static_cast<double>(bins) * step.underflow;
  int exponent = 0;
  Edges edges{Row(bins + 1),
              low.is_exact() && high.is_exact() && std::frexp(width, &exponent) == 0.5};
  for (int64_t k = 1; k < bins; ++k) {
    Ball& edge = edges.balls[k] = {low.value + static_cast<double>(k) * width, radius};
    edges.are_hit_exactly &= as_stored(edge.value, call.input(kX).dtype) == edge.value;
  }
  edges.balls.front() = low;
  edges.balls.back() = high;
  return edges;
}

/// Finds the bins that an element may fall in. A bin holds its left edge, and the last one both.
class Bins {
 public:
  Bins(const Edges& edges, DType dtype)
      : are_hit_exactly_(edges.are_hit_exactly), edges_(edges.balls) {
    // A kernel may search the edges that it returns.
    for (Ball& edge : edges_) {
      if (edge.is_exact() || !edge.is_finite()) continue;
      const double below = edge.value - std::min(edge.low(), as_stored(edge.low(), dtype));
      const double above = std::max(edge.high(), as_stored(edge.high(), dtype)) - edge.value;
      edge.radius = std::max(below, above);
    }
    left_edges_.rank({edges_.begin(), edges_.end() - 1});
  }

  [[nodiscard]] Ball width(int64_t bin) const { return edges_[bin + 1] - edges_[bin]; }

  struct Candidates {
    int64_t first = 0;
    int64_t end = 0;
    bool may_be_outside = true;
  };

  [[nodiscard]] Candidates of(Ball x) const {
    if (is_exact_nan(x) || precedes(upper_end(edges_.back()), lower_end(x))) return {};
    auto [fewest, most] = left_edges_.count_before(x, true);
    for (int64_t k = fewest; k < most && are_hit_exactly_; ++k) {
      if (x.is_exactly(edges_[k].value)) fewest = most = k + 1;
    }
    return {std::max<int64_t>(fewest - 1, 0), most,
            fewest == 0 || precedes(lower_end(edges_.back()), upper_end(x))};
  }

 private:
  bool are_hit_exactly_;
  Row edges_;
  Ranking<Ball> left_edges_{false};
};

void histogram(const Call& call, Answer& answer) {
  const Tensor& x = call.input(kX);
  const Edges edges = call.has(kEdges) ? Edges{call.input(kEdges).reals} : equal_bins(call);
  const Bins bins(edges, x.dtype);
  std::vector<Sum<>> sums(bin_count(call));
  Sum<> inside;
  for (size_t i = 0; i < x.reals.size(); ++i) {
    const auto [first, end, may_be_outside] = bins.of(x.reals[i]);
    if (first >= end) continue;
    const Ball weight = call.has(kWeight) ? call.input(kWeight).reals[i] : 1;
    const Ball perhaps = between(0, weight);
    inside.add(may_be_outside ? perhaps : weight);
    for (int64_t bin = first; bin < end; ++bin)
      sums[bin].add(may_be_outside || end - first > 1 ? perhaps : weight);
  }
  Row& counts = answer.results[0].reals;
  write_totals(sums, counts.data());
  answer.results[1].reals = edges.balls;
  if (!call.attributes.flag("density")) return;
  // The total may be the sum of the bins, which are rounded.
  const Ball total = inside.terms() == 0 ? inside.total() : rounded(inside.total());
  for (int64_t bin = 0; bin < std::ssize(counts); ++bin) {
    const Ball width = bins.width(bin);
    counts[bin] = hull(counts[bin] / total / width, counts[bin] / width / total);
  }
}

const Definitions definitions{
    {.name = "histogram", .infer = histogram_types, .forward = histogram},
};

}  // namespace
}  // namespace opconform::histogram_ops
