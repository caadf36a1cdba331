// Counting the elements that fall between edges, as a scatter into the bins.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/scatter.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::histogram_ops {
namespace {

// Validates the call.
int64_t checked_bins(const Job& job) {
  const Attribute low = job.attribute("min");
  const Attribute high = job.attribute("max");
  require(low.is_null() == high.is_null(), "min and max go together");
  if (!low.is_null()) {
    require(!job.call.has_input(1), "edges take the place of min and max");
    require(std::isfinite(high.real() - low.real()) && low.real() <= high.real(), "min ",
            low.real(), " and max ", high.real(), " must be finite and in order");
  }
  if (job.call.has_input(2)) {
    const Shape weight = job.data_input(2).shape;
    require(weight == job.call.input(0).shape(), "weight ", weight,
            " does not have the shape of x");
  }
  int64_t bins = job.attribute("bins").integer();
  if (job.call.has_input(1)) {
    const Shape edges = job.data_input(1).shape;
    require(edges.size() == 1, "edges ", edges, " are not a vector");
    bins = edges[0] - 1;
  }
  require(bins > 0 && bins < INT64_MAX, "there cannot be ", bins, " bins");
  return bins;
}

template <class T>
Array equal_edges(const Job& job, int64_t bins) {
  const Array x = job.input(0);
  const Array lowest = job.scratch<T>({});
  const Array highest = job.scratch<T>({});
  const bool has_range = !job.attribute("min").is_null();
  if (has_range || x.size() == 0) {
    fill(job.engine, lowest, has_range ? job.attribute("min").real() : 0);
    fill(job.engine, highest, has_range ? job.attribute("max").real() : 1);
  } else {
    job.engine.reduce(Fold::kMin, lowest, x, x.size());
    job.engine.reduce(Fold::kMax, highest, x, x.size());
  }
  const Elements<T> least(lowest);
  const Elements<T> most(highest);
  Array edges = job.scratch<T>({bins + 1});
  map(job.engine, edges, [=] OC_HOST_DEVICE(int64_t k) -> T {
    const T margin = least[0] == most[0] ? T(0.5) : 0;
    const T low = least[0] - margin;
    const T high = most[0] + margin;
    return k == bins ? high : low + static_cast<T>(k) * ((high - low) / static_cast<T>(bins));
  });
  return edges;
}

// One more bin takes what lies outside the edges, and NaN.
template <class T>
Scatter scatter_into_bins(const Job& job, const Array& edges, int64_t bins) {
  const Array input = job.input(0);
  const Elements<T> x(input);
  const Elements<T> edge(edges);
  const Array indices = job.scratch<int64_t>({input.size()});
  map(job.engine, indices, [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
    const T value = x[i];
    const bool is_inside = value >= edge[0] && value <= edge[bins];
    return is_inside ? first_where(bins, [&](int64_t k) { return edge[k] > value; }) - 1 : bins;
  });
  return {job, indices, input.size(), bins + 1};
}

struct Histogram {
  template <class T>
  static void forward(const Job& job) {
    const int64_t bins = checked_bins(job);
    const Array edges = job.call.has_input(1) ? job.input(1) : equal_edges<T>(job, bins);
    const Scatter scatter = scatter_into_bins<T>(job, edges, bins);
    const bool is_density = job.attribute("density").flag();
    const Array result = job.result({bins});
    copy(job.engine, job.result(1, job.call.dtype(), {bins + 1}), edges);

    const Array counts = is_density ? job.scratch<T>({bins}) : result;
    if (job.call.has_input(2)) {
      scatter_sum(job, counts, scatter, job.input(2));
    } else {
      map(job.engine, counts, [=] OC_HOST_DEVICE(int64_t k) -> T {
        return static_cast<T>(scatter.sources_of(k).count);
      });
    }
    if (!is_density) return;
    const Array sum = job.scratch<T>({});
    job.engine.reduce(Fold::kSum, sum, counts, bins);
    const Elements<T> count(counts);
    const Elements<T> total(sum);
    const Elements<T> edge(edges);
    map(job.engine, result, [=] OC_HOST_DEVICE(int64_t k) -> T {
      return count[k] / total[0] / (edge[k + 1] - edge[k]);
    });
  }
};

const Definitions definitions{define<Histogram>("histogram")};

}  // namespace
}  // namespace opconform::kernels::histogram_ops
