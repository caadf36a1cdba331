// Rotary position embedding, and the gated activation.
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/require.hpp"

namespace opconform::kernels::transformer_ops {
namespace {

// Which two elements of x are rotated together, and by which entry of cos and sin.
struct Pairing {
  explicit Pairing(const Job& job) {
    const Shape x = job.data_input(0).shape;
    require(x.size() == 4 && x[3] % 2 == 0, "an input of shape ", x,
            " must have rank 4 and an even width");
    length = x[2];
    half = x[3] / 2;
    for (const size_t index : {1, 2}) {
      const Shape table = job.data_input(index).shape;
      require(table == Shape{length, half}, "input ", index, " has shape ", table, ", not ",
              Shape{length, half});
    }
    distance = Divisor(job.attribute("interleaved").flag() ? 1 : half);
    angles = Divisor(length * half);
  }

  OC_HOST_DEVICE bool is_first(int64_t i) const { return i / distance % 2 == 0; }
  OC_HOST_DEVICE int64_t first_of(int64_t pair) const { return 2 * pair - pair % distance; }
  OC_HOST_DEVICE int64_t angle(int64_t i) const {
    return (i / distance / 2 * distance + i % distance) % angles;
  }

  int64_t length, half;
  Divisor distance;  // Between the two elements of a pair.
  Divisor angles;
};

struct Rope {
  template <class T>
  static void forward(const Job& job) {
    const Pairing pairing(job);
    const Array x = job.input(0);
    rotate<T>(job, pairing, job.result(x.shape), x, 1);
  }

  template <class T>
  static void backward(const Job& job) {
    const Pairing pairing(job);
    const Array input = job.input(0);
    if (job.call.wanted(0)) rotate<T>(job, pairing, job.gradient(0), job.cotangent(), -1);
    if (!job.call.wanted(1) && !job.call.wanted(2)) return;
    const Elements<T> x(widened(job.engine, input));
    const Elements<T> g(widened(job.engine, job.cotangent()));
    const Shape pairs{input.shape[0], input.shape[1], pairing.length, pairing.half};
    for (const size_t table : {1, 2}) {
      if (!job.call.wanted(table)) continue;
      map_and_sum_to<T>(job, job.gradient(table), pairs, [=] OC_HOST_DEVICE(int64_t pair) {
        const int64_t a = pairing.first_of(pair);
        const int64_t b = a + pairing.distance;
        return table == 1 ? g[a] * x[a] + g[b] * x[b] : g[b] * x[a] - g[a] * x[b];
      });
    }
  }

  template <class T>
  static void rotate(const Job& job, const Pairing& pairing, const Array& result,
                     const Array& source, T direction) {
    const Elements<T> x(widened(job.engine, source));
    const Elements<T> cos(widened(job.engine, job.input(1)));
    const Elements<T> sin(widened(job.engine, job.input(2)));
    map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) {
      const T partner = pairing.is_first(i) ? -x[i + pairing.distance] : x[i - pairing.distance];
      const int64_t angle = pairing.angle(i);
      return x[i] * cos[angle] + direction * partner * sin[angle];
    });
  }
};

struct GatedSilu {
  OC_SCALAR T value(T gate, T x) const { return Silu().value(gate) * x; }
  OC_SCALAR T x_gradient(T g, T gate, T x) const { return g * (x * Silu().derivative(gate)); }
  OC_SCALAR T y_gradient(T g, T gate, T /*x*/) const { return g * Silu().value(gate); }
};

struct Swiglu : Binary<GatedSilu> {
  template <class T>
  static void forward(const Job& job) {
    const Shape gate = job.input(0).shape;
    const Shape x = job.input(1).shape;
    require(gate == x, "gate has shape ", gate, ", and x ", x);
    Binary::forward<T>(job);
  }
};

const Definitions definitions{define<Rope>("rope"), define<Swiglu>("swiglu")};

}  // namespace
}  // namespace opconform::kernels::transformer_ops
