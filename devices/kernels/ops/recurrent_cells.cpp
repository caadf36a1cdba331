// One step of an LSTM or a GRU: two linear layers, and then each unit's gates.
#include <cmath>

#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/steps/intermediates.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels::cell_ops {
namespace {

enum Input : size_t { kX, kWeightIh, kWeightHh, kBiasIh, kBiasHh, kH, kC };

// The results of both layers. Position i of the state has its gates `units` apart.
template <class T>
struct Gates {
  int64_t units, count;
  const T *input, *hidden, *input_bias, *hidden_bias;

  OC_HOST_DEVICE int64_t place(int64_t i, int64_t gate) const {
    return (i / units * count + gate) * units + i % units;
  }
  OC_HOST_DEVICE T of_input(int64_t i, int64_t gate) const {
    return input[place(i, gate)] + input_bias[gate * units + i % units];
  }
  OC_HOST_DEVICE T of_hidden(int64_t i, int64_t gate) const {
    return hidden[place(i, gate)] + hidden_bias[gate * units + i % units];
  }
  OC_HOST_DEVICE T total(int64_t i, int64_t gate) const {
    return of_input(i, gate) + of_hidden(i, gate);
  }
  OC_HOST_DEVICE T opening(int64_t i, int64_t gate) const {
    return Sigmoid().value(total(i, gate));
  }
};

template <class T>
struct Layers {
  Array x, h, weight_ih, weight_hh;
  Shape gates_shape;
  Gates<T> gates;

  Layers(const Job& job, int64_t count) {
    const Shape data = shape_of_rank(job, kX, 2);
    const int64_t units = shape_of_rank(job, kWeightHh, 2)[1];
    const int64_t rows = count * units;
    x = plain_input(job, kX, data);
    h = plain_input(job, kH, {data[0], units}, kMayBeAbsent);
    weight_ih = plain_input(job, kWeightIh, {rows, data[1]});
    weight_hh = plain_input(job, kWeightHh, {rows, units});
    gates_shape = {data[0], rows};
    gates = {units,
             count,
             plain<T>(multiplied<T>(job, x, weight_ih.transposed())),
             plain<T>(multiplied<T>(job, h, weight_hh.transposed())),
             plain<T>(plain_input(job, kBiasIh, {rows}, kMayBeAbsent)),
             plain<T>(plain_input(job, kBiasHh, {rows}, kMayBeAbsent))};
  }

  // From the gradients of the layers' results, those of all their inputs but h.
  void give_gradients(const Job& job, const Array& of_input, const Array& of_hidden) const {
    if (job.call.wanted(kX)) job.engine.multiply(job.gradient(kX), of_input, weight_ih);
    if (job.call.wanted(kWeightIh))
      job.engine.multiply(job.gradient(kWeightIh), of_input.transposed(), x);
    if (job.call.wanted(kWeightHh))
      job.engine.multiply(job.gradient(kWeightHh), of_hidden.transposed(), h);
    sum_to_gradient(job, kBiasIh, of_input);
    sum_to_gradient(job, kBiasHh, of_hidden);
  }
};

template <class T>
struct LstmUnit {
  T input, forget, candidate, output, c, squashed;

  OC_HOST_DEVICE LstmUnit(const Gates<T>& gates, int64_t i, T before)
      : input(gates.opening(i, 0)),
        forget(gates.opening(i, 1)),
        candidate(std::tanh(gates.total(i, 2))),
        output(gates.opening(i, 3)),
        c(forget * before + input * candidate),
        squashed(std::tanh(c)) {}
};

struct LstmCell {
  template <class T>
  static void forward(const Job& job) {
    const Layers<T> layers(job, 4);
    const Gates<T> gates = layers.gates;
    const Shape& shape = layers.h.shape;
    const T* before = plain<T>(plain_input(job, kC, shape, kMayBeAbsent));
    const Array cells = job.scratch<T>(shape);
    T* c = plain<T>(cells);
    map(job.engine, job.result(shape), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const LstmUnit<T> unit(gates, i, before[i]);
      c[i] = unit.c;
      return unit.output * unit.squashed;
    });
    copy(job.engine, job.result(1, job.call.dtype(), shape), cells);
  }

  template <class T>
  static void backward(const Job& job) {
    const Layers<T> layers(job, 4);
    const Gates<T> gates = layers.gates;
    const T* before = plain<T>(plain_input(job, kC, layers.h.shape, kMayBeAbsent));
    const T* of_h = plain_cotangent<T>(job, 0);
    const T* of_next = plain_cotangent<T>(job, 1);
    const Array of_gates = job.scratch<T>(layers.gates_shape);
    const Array of_before = job.scratch<T>(layers.h.shape);
    T* gate = plain<T>(of_gates);
    map(job.engine, of_before, [=] OC_HOST_DEVICE(int64_t i) -> T {
      const LstmUnit<T> unit(gates, i, before[i]);
      const T of_c = of_next[i] + of_h[i] * unit.output * (1 - unit.squashed * unit.squashed);
      gate[gates.place(i, 0)] = of_c * unit.candidate * (1 - unit.input) * unit.input;
      gate[gates.place(i, 1)] = of_c * before[i] * (1 - unit.forget) * unit.forget;
      gate[gates.place(i, 2)] = of_c * unit.input * (1 - unit.candidate * unit.candidate);
      gate[gates.place(i, 3)] = of_h[i] * unit.squashed * (1 - unit.output) * unit.output;
      return of_c * unit.forget;
    });
    layers.give_gradients(job, of_gates, of_gates);
    if (job.call.wanted(kH)) job.engine.multiply(job.gradient(kH), of_gates, layers.weight_hh);
    sum_to_gradient(job, kC, of_before);
  }
};

template <class T>
struct GruUnit {
  T reset, update, recalled, candidate;

  OC_HOST_DEVICE GruUnit(const Gates<T>& gates, int64_t i)
      : reset(gates.opening(i, 0)),
        update(gates.opening(i, 1)),
        recalled(gates.of_hidden(i, 2)),
        candidate(std::tanh(gates.of_input(i, 2) + reset * recalled)) {}
};

struct GruCell {
  template <class T>
  static void forward(const Job& job) {
    const Layers<T> layers(job, 3);
    const Gates<T> gates = layers.gates;
    const T* before = plain<T>(layers.h);
    map(job.engine, job.result(layers.h.shape), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const GruUnit<T> unit(gates, i);
      return unit.candidate + unit.update * (before[i] - unit.candidate);
    });
  }

  template <class T>
  static void backward(const Job& job) {
    const Layers<T> layers(job, 3);
    const Gates<T> gates = layers.gates;
    const T* before = plain<T>(layers.h);
    const T* g = plain_cotangent<T>(job, 0);
    const Array of_input = job.scratch<T>(layers.gates_shape);
    const Array of_hidden = job.scratch<T>(layers.gates_shape);
    const Array directly = job.scratch<T>(layers.h.shape);
    T* input = plain<T>(of_input);
    T* hidden = plain<T>(of_hidden);
    map(job.engine, directly, [=] OC_HOST_DEVICE(int64_t i) -> T {
      const GruUnit<T> unit(gates, i);
      const T of_candidate = g[i] * (1 - unit.update) * (1 - unit.candidate * unit.candidate);
      input[gates.place(i, 0)] = hidden[gates.place(i, 0)] =
          of_candidate * unit.recalled * (1 - unit.reset) * unit.reset;
      input[gates.place(i, 1)] = hidden[gates.place(i, 1)] =
          g[i] * (before[i] - unit.candidate) * (1 - unit.update) * unit.update;
      input[gates.place(i, 2)] = of_candidate;
      hidden[gates.place(i, 2)] = of_candidate * unit.reset;
      return g[i] * unit.update;
    });
    layers.give_gradients(job, of_input, of_hidden);
    if (!job.call.wanted(kH)) return;
    const T* kept = plain<T>(directly);
    const T* through_layer = plain<T>(multiplied<T>(job, of_hidden, layers.weight_hh));
    map(job.engine, job.gradient(kH),
        [=] OC_HOST_DEVICE(int64_t i) -> T { return kept[i] + through_layer[i]; });
  }
};

constexpr uint32_t kTraits = kMultipliesMatrices | kMultipliesIntermediates;

const Definitions definitions{define<LstmCell>("lstm_cell", kTraits),
                              define<GruCell>("gru_cell", kTraits)};

}  // namespace
}  // namespace opconform::kernels::cell_ops
