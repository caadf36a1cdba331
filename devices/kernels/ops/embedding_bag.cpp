// Sums, means and maxima of the rows of a table that each bag of indices names.
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/groups.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels::embedding_bag_ops {
namespace {

enum Input : size_t { kWeight, kIndices, kOffsets, kSampleWeights };
enum class Mode { kSum, kMean, kMax };

Mode mode_of(const Job& job) {
  const std::string_view mode = job.attribute("mode").text();
  if (mode == "sum") return Mode::kSum;
  require(mode == "mean" || mode == "max", "there is no mode ", mode);
  require(!job.call.has_input(kSampleWeights), "per_sample_weights need the mode sum");
  return mode == "mean" ? Mode::kMean : Mode::kMax;
}

int64_t padding_row(const Job& job, int64_t rows) {
  const Attribute padding = job.attribute("padding_index");
  if (padding.is_null()) return -1;
  require(padding.integer() >= -rows && padding.integer() < rows,
          "padding_index is out of range for ", rows, " rows");
  return resolve_index(padding.integer(), rows);
}

// A sample is one place among the indices.
template <class T>
struct Bags {
  int64_t rows, width, samples, count, padding;
  Mode mode;
  Groups groups;
  Elements<int64_t> indices;
  Elements<T> weight;
  const T* sample_weights = nullptr;

  explicit Bags(const Job& job)
      : rows(shape_of_rank(job, kWeight, 2)[0]),
        width(job.input(kWeight).shape[1]),
        samples(shape_of_rank(job, kIndices, 1)[0]),
        count(shape_of_rank(job, kOffsets, 1)[0]),
        padding(padding_row(job, rows)),
        mode(mode_of(job)),
        groups(Groups::from(job.index_input(kOffsets), samples)),
        indices(job.index_input(kIndices)),
        weight(job.input(kWeight)) {
    require(rows > 0 || samples == 0, "no index is in range for a weight without rows");
    if (job.call.has_input(kSampleWeights))
      sample_weights = plain<T>(plain_input(job, kSampleWeights, {samples}));
  }

  OC_HOST_DEVICE int64_t row(int64_t sample) const { return resolve_index(indices[sample], rows); }
  OC_HOST_DEVICE T element(int64_t sample, int64_t column) const {
    return weight[row(sample) * width + column];
  }
  OC_HOST_DEVICE T weighted(int64_t sample, T value) const {
    return sample_weights == nullptr ? value : sample_weights[sample] * value;
  }

  // The first sample with the largest element, or -1 if the bag is empty.
  OC_HOST_DEVICE int64_t winner(int64_t bag, int64_t column) const {
    int64_t best = -1;
    T largest = 0;
    for (int64_t sample = groups.first(bag), end = groups.end(bag); sample < end; ++sample) {
      if (row(sample) == padding) continue;
      const T value = element(sample, column);
      if (best >= 0 && !exceeds(value, largest)) continue;
      best = sample;
      largest = value;
    }
    return best;
  }

  OC_HOST_DEVICE T reduced(int64_t bag, int64_t column) const {
    if (mode == Mode::kMax) {
      const int64_t best = winner(bag, column);
      return best < 0 ? 0 : element(best, column);
    }
    T total = 0;
    int64_t size = 0;
    for (int64_t sample = groups.first(bag), end = groups.end(bag); sample < end; ++sample) {
      if (row(sample) == padding) continue;
      total += weighted(sample, element(sample, column));
      ++size;
    }
    return mode == Mode::kMean && size > 0 ? total / static_cast<T>(size) : total;
  }
};

struct EmbeddingBag {
  template <class T>
  static void forward(const Job& job) {
    const Bags<T> bags(job);
    map(job.engine, job.result({bags.count, bags.width}), [=] OC_HOST_DEVICE(int64_t i) -> T {
      return bags.reduced(i / bags.width, i % bags.width);
    });
  }

  template <class T>
  static void backward(const Job& job) {
    const Bags<T> bags(job);
    const T* g = plain_cotangent<T>(job, 0);
    const Array bag_by_sample = job.scratch<int64_t>({bags.samples});
    map(job.engine, bag_by_sample,
        [=] OC_HOST_DEVICE(int64_t sample) -> int64_t { return bags.groups.group_of(sample); });
    const int64_t* bag_of = plain<int64_t>(bag_by_sample);
    if (job.call.wanted(kWeight)) weight_gradient(job, bags, g, bag_of);
    if (!job.call.wanted(kSampleWeights)) return;
    map(job.engine, job.gradient(kSampleWeights), [=] OC_HOST_DEVICE(int64_t sample) -> T {
      T total = 0;
      for (int64_t i = 0; i < bags.width && bags.row(sample) != bags.padding; ++i)
        total += bags.element(sample, i) * g[bag_of[sample] * bags.width + i];
      return total;
    });
  }

  template <class T>
  static void weight_gradient(const Job& job, const Bags<T>& bags, const T* g,
                              const int64_t* bag_of) {
    const Array sizes = job.scratch<T>({bags.mode == Mode::kMean ? bags.count : 0});
    map(job.engine, sizes, [=] OC_HOST_DEVICE(int64_t bag) -> T {
      int64_t size = 0;
      for (int64_t sample = bags.groups.first(bag); sample < bags.groups.end(bag); ++sample)
        size += bags.row(sample) != bags.padding ? 1 : 0;
      return static_cast<T>(size);
    });
    const Array winners =
        job.scratch<int64_t>({bags.mode == Mode::kMax ? bags.count : 0, bags.width});
    map(job.engine, winners, [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
      return bags.winner(i / bags.width, i % bags.width);
    });
    const T* size = plain<T>(sizes);
    const int64_t* winner = plain<int64_t>(winners);
    const Scatter scatter(job, job.input(kIndices), bags.samples, bags.rows);
    map(job.engine, job.gradient(kWeight), [=] OC_HOST_DEVICE(int64_t i) -> T {
      if (i / bags.width == bags.padding) return 0;
      const Sources landed = scatter.sources_of(i / bags.width);
      T total = 0;
      for (int64_t j = 0; j < landed.count; ++j) {
        const int64_t bag = bag_of[landed[j]];
        const int64_t output = bag * bags.width + i % bags.width;
        if (bags.mode == Mode::kSum) total += bags.weighted(landed[j], g[output]);
        if (bags.mode == Mode::kMean) total += g[output] / size[bag];
        if (bags.mode == Mode::kMax && winner[output] == landed[j]) total += g[output];
      }
      return total;
    });
  }
};

const Definitions definitions{define<EmbeddingBag>("embedding_bag")};

}  // namespace
}  // namespace opconform::kernels::embedding_bag_ops
