// Ops that draw each element on its own, and random permutations.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/functions/random_words.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::random_ops {
namespace {

RandomWords words_of(const Job& job) { return RandomWords(job.attribute("seed").integer()); }

Array result_of_shape(const Job& job) {
  return job.result(checked_shape(job.attribute("shape").integers()));
}

struct Uniform {
  template <class T>
  static void forward(const Job& job) {
    const double low = job.attribute("low").real();
    const double high = job.attribute("high").real();
    require(low < high, "there is nothing from ", low, " up to ", high);
    const auto start = static_cast<T>(low);
    const T width = static_cast<T>(high) - start;
    const RandomWords words = words_of(job);
    map(job.engine, result_of_shape(job),
        [=] OC_HOST_DEVICE(int64_t i) -> T { return start + width * words.unit<T>(i); });
  }
};

struct Normal {
  // By Box and Muller's transform.
  template <class T>
  static void forward(const Job& job) {
    require(job.attribute("std").real() > 0, "std is ", job.attribute("std").real());
    const auto mean = static_cast<T>(job.attribute("mean").real());
    const auto deviation = static_cast<T>(job.attribute("std").real());
    const auto turn = static_cast<T>(2 * M_PI);
    const RandomWords words = words_of(job);
    map(job.engine, result_of_shape(job), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const T radius = std::sqrt(-2 * std::log(1 - words.unit<T>(i)));
      return mean + deviation * (radius * std::cos(turn * words.unit<T>(i, 1)));
    });
  }
};

void require_held(const Job& job, int64_t lowest, int64_t highest) {
  const IntegerRange held = integer_range(job.call.dtype());
  require(lowest >= held.lowest && highest <= held.highest, dtype_name(job.call.dtype()),
          " does not hold ", lowest, " to ", highest);
}

void randint(const Job& job) {
  const int64_t low = job.attribute("low").integer();
  const int64_t high = job.attribute("high").integer();
  require(low < high, "there is nothing from ", low, " up to ", high);
  require_held(job, low, high - 1);
  const uint64_t count = static_cast<uint64_t>(high) - low;
  const RandomWords words = words_of(job);
  map(job.engine, result_of_shape(job), [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
    return static_cast<int64_t>(low + words.below(count, i));
  });
}

// The words of different positions never tie.
void randperm(const Job& job) {
  const Shape shape = checked_shape({job.attribute("n").integer()});
  require_held(job, 0, shape[0] - 1);
  const Array keys = job.scratch<int64_t>(shape);
  const Array order = job.scratch<int64_t>(shape);
  const RandomWords words = words_of(job);
  map(job.engine, keys,
      [=] OC_HOST_DEVICE(int64_t i) -> int64_t { return static_cast<int64_t>(words.word(i)); });
  job.engine.sort(order, keys, shape[0]);
  copy(job.engine, job.result(shape), order);
}

struct Bernoulli {
  template <class T>
  static void forward(const Job& job) {
    const Array input = job.input(0);
    const Elements<T> p(input);
    const RandomWords words = words_of(job);
    map(job.engine, job.result(input.shape),
        [=] OC_HOST_DEVICE(int64_t i) -> T { return words.unit<T>(i) < p[i] ? 1 : 0; });
  }
};

// The gradient tosses the same coins again.
struct Dropout {
  template <class T>
  static void forward(const Job& job) {
    const double p = chance_of_dropping(job);
    const Array x = job.input(0);
    drop<T>(job, job.result(x.shape), x, p);
  }

  template <class T>
  static void backward(const Job& job) {
    drop<T>(job, job.gradient(0), job.cotangent(), chance_of_dropping(job));
  }

  static double chance_of_dropping(const Job& job) {
    const double p = job.attribute("p").real();
    require(p >= 0 && p <= 1, "p is ", p);
    return job.attribute("training").flag() ? p : 0;
  }

  template <class T>
  static void drop(const Job& job, const Array& result, const Array& source, double p) {
    const auto bar = static_cast<uint64_t>(p * 0x1p32);
    const auto scale = static_cast<T>(p < 1 ? 1 / (1 - p) : 0);
    const Elements<T> x(source);
    const RandomWords words = words_of(job);
    map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) -> T {
      return words.word(i) >> 32 < bar ? 0 : x[i] * scale;
    });
  }
};

const Definitions definitions{
    define<Uniform>("uniform"),
    define<Normal>("normal"),
    {"randint", kIntegers, kExact, randint, nullptr},
    {"randperm", {OC_INT32, OC_INT64}, kExact, randperm, nullptr},
    define<Bernoulli>("bernoulli", kExact),
    define<Dropout>("dropout"),
};

}  // namespace
}  // namespace opconform::kernels::random_ops
