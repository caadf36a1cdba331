// Ops that draw indices from each row. Weights become integers before they are added up. Their
// running sums are then exact in any order, so a weight of 0 can never be drawn.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/functions/random_words.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/intermediates.hpp"

namespace opconform::kernels::sampler_ops {
namespace {

// `share` is from 0 to 1.
template <class T>
OC_HOST_DEVICE int64_t whole_weight(T share) {
  return static_cast<int64_t>(share * static_cast<T>(0x1p32));
}

// An integer that sorts as the number does.
template <class T>
OC_HOST_DEVICE int64_t ascending_key(T x) {
  const auto magnitude = same_bits<int64_t>(std::fabs(static_cast<double>(x)));
  return x < 0 ? -magnitude : magnitude;
}

// The running sums of the weights in each row.
struct RunningSums {
  Elements<int64_t> sums;
  int64_t length;

  OC_HOST_DEVICE int64_t at(int64_t row, int64_t place) const { return sums[row * length + place]; }

  // The first place whose sum is above `bar`, or else the last.
  OC_HOST_DEVICE int64_t first_above(int64_t bar, int64_t row) const {
    int64_t low = 0;
    for (int64_t high = length - 1; low < high;) {
      const int64_t middle = (low + high) / 2;
      const bool is_above = at(row, middle) > bar;
      high = is_above ? middle : high;
      low = is_above ? low : middle + 1;
    }
    return low;
  }

  // A random place of a row, up to `last`.
  OC_HOST_DEVICE int64_t draw(const RandomWords& words, int64_t position, int64_t row,
                              int64_t last) const {
    const int64_t total = at(row, last);
    return total <= 0 ? 0 : first_above(static_cast<int64_t>(words.below(total, position)), row);
  }
};

// A validated call of either op.
struct Draws {
  explicit Draws(const Job& job)
      : job(job),
        input(job.input(0)),
        samples(job.attribute("samples").integer()),
        words(job.attribute("seed").integer()) {
    require((input.rank() == 1 || input.rank() == 2) && input.shape.back() > 0,
            "cannot draw from shape ", input.shape);
    require(samples > 0, "samples is ", samples);
    length = input.shape.back();
  }

  Array result() const {
    Shape shape = input.shape;
    shape.back() = samples;
    return job.result(0, OC_INT64, checked_shape(shape));
  }

  template <class ValueAt>
  Array per_element(ValueAt value_at) const {
    Array values = job.scratch<int64_t>(input.shape);
    map(job.engine, values, value_at);
    return values;
  }

  Array order_of(const Array& keys) const {
    Array order = job.scratch<int64_t>(input.shape);
    job.engine.sort(order, keys, length);
    return order;
  }

  RunningSums sums_of(const Array& weights) const {
    const Array sums = job.scratch<int64_t>(input.shape);
    job.engine.scan(Fold::kSum, sums, weights, length);
    return {Elements<int64_t>(sums), length};
  }

  const Job& job;
  Array input;
  int64_t samples;
  RandomWords words;
  int64_t length = 0;
};

struct Multinomial {
  template <class T>
  static void forward(const Job& job) {
    const Draws draws(job);
    job.attribute("replacement").flag() ? with_replacement<T>(draws) : by_race<T>(draws);
  }

  template <class T>
  static void with_replacement(const Draws& draws) {
    const Rows<T> rows(draws.job, draws.input, draws.length);
    const auto weight_of = [] OC_HOST_DEVICE(T weight, T largest) -> int64_t {
      return weight > 0 && weight <= largest ? whole_weight(weight < largest ? weight / largest : 1)
                                             : 0;
    };
    const RunningSums sums = draws.sums_of(draws.per_element(
        zipped(weight_of, Elements<T>(draws.input), rows.folded(Fold::kMax, draws.input))));
    const RandomWords words = draws.words;
    const Divisor samples(draws.samples);
    map(draws.job.engine, draws.result(), [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
      return sums.draw(words, i, i / samples, sums.length - 1);
    });
  }

  // Each index arrives after an exponential time whose rate is its weight.
  template <class T>
  static void by_race(const Draws& draws) {
    require(draws.samples <= draws.length, "cannot draw ", draws.samples, " of ", draws.length,
            " without replacement");
    const Elements<T> weight(draws.input);
    const RandomWords words = draws.words;
    const Array order = draws.order_of(draws.per_element([=] OC_HOST_DEVICE(int64_t i) -> int64_t {
      // The winners are near 0, where this has more bits than `unit`.
      const T share = static_cast<T>(static_cast<int64_t>(words.word(i) >> 1)) * T{0x1p-63};
      return weight[i] > 0 ? ascending_key(-std::log1p(-share) / weight[i]) : INT64_MAX;
    }));
    copy(draws.job.engine, draws.result(), order.sliced(order.rank() - 1, 0, draws.samples));
  }
};

struct SampleTopKTopP {
  template <class T>
  static void forward(const Job& job) {
    const Draws draws(job);
    const int64_t length = draws.length;
    const int64_t k = job.attribute("top_k").is_null() ? length : job.attribute("top_k").integer();
    const double top_p = job.attribute("top_p").real();
    const auto temperature = static_cast<T>(job.attribute("temperature").real());
    require(k > 0, "top_k is ", k);
    require(top_p >= 0 && top_p <= 1, "top_p is ", top_p);
    require(temperature > 0 && std::isfinite(temperature), "temperature is ", double{temperature});

    const Elements<T> logit(draws.input);
    const Elements<int64_t> order(draws.order_of(draws.per_element(
        zipped([] OC_HOST_DEVICE(T x) -> int64_t { return ascending_key(-x); }, logit))));
    const int64_t kth = (k < length ? k : length) - 1;
    const Divisor row_length(length);
    const RunningSums sums =
        draws.sums_of(draws.per_element([=] OC_HOST_DEVICE(int64_t i) -> int64_t {
          const int64_t start = i / row_length * length;
          const T x = logit[start + order[i]];
          const T share = std::exp((x - logit[start + order[start]]) / temperature);
          return x >= logit[start + order[start + kth]] && share <= 1 ? whole_weight(share) : 0;
        }));

    // Top-p ends with the first token that takes the running sum to its share of the total.
    const Array ends = job.scratch<int64_t>({draws.input.size() / length});
    const auto share = static_cast<T>(top_p);
    const bool keeps_all = top_p == 1;
    map(job.engine, ends, [=] OC_HOST_DEVICE(int64_t row) -> int64_t {
      const auto wanted = static_cast<int64_t>(share * static_cast<T>(sums.at(row, length - 1)));
      return keeps_all ? length - 1 : sums.first_above(wanted - 1, row);
    });

    const Elements<int64_t> last(ends);
    const RandomWords words = draws.words;
    const Divisor samples(draws.samples);
    map(job.engine, draws.result(), [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
      const int64_t row = i / samples;
      return order[row * length + sums.draw(words, i, row, last[row])];
    });
  }
};

const Definitions definitions{
    define<Multinomial>("multinomial", kExact),
    define<SampleTopKTopP>("sample_top_k_top_p", kExact),
};

}  // namespace
}  // namespace opconform::kernels::sampler_ops
