#include "reference/families/labelled_axes.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/slice_axes.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/logistic.hpp"

namespace opconform::cell_ops {
namespace {

enum Input : size_t { kX, kWeightIh, kWeightHh, kBiasIh, kBiasHh, kH, kC };

// The rows `r` of the weights are a block of `h` for each of the `g` gates.
constexpr std::array<LabelledInput, 7> kInputs{{{"x", "bi"},
                                                {"weight_ih", "ri"},
                                                {"weight_hh", "rh"},
                                                {"bias_ih", "r", true},
                                                {"bias_hh", "r", true},
                                                {"h", "bh", true},
                                                {"c", "bh", true}}};

/// One of a cell's two linear layers.
struct Layer {
  Input data, weight, bias;
};
constexpr Layer kOfInput{kX, kWeightIh, kBiasIh};
constexpr Layer kOfHidden{kH, kWeightHh, kBiasHh};

LabelledAxes axes_of(const Call& call, int64_t gates) {
  LabelledAxes axes(call, kInputs);
  require(axes['r'] == gates * axes['h'], "the weights need a row for each gate of each unit");
  axes.bind('g', gates, "the gates");
  return axes;
}

/// matmul's own definition, so that what it allows a matrix unit holds here too.
Row matrix_product(Tensor x, Tensor y, bool transpose_x, bool transpose_y, bool y_is_random) {
  Call call;
  call.inputs.emplace_back(std::move(x));
  call.inputs.emplace_back(std::move(y));
  call.attributes.set("transpose_x", transpose_x);
  call.attributes.set("transpose_y", transpose_y);
  if (y_is_random) call.random.add_input(1);
  const Op& matmul = *find_op("matmul");
  Answer answer{{{Tensor::zeros(matmul.infer(call)[0])}}};
  matmul.forward(call, answer);
  return std::move(answer.results[0].reals);
}

Tensor data_of(const Call& call, Layer layer) {
  if (call.has(layer.data)) return call.input(layer.data);
  const Tensor& x = call.input(kX);
  return Tensor::zeros({x.dtype, {x.shape[0], call.input(layer.weight).shape[1]}});
}

/// The total of some layers, at `count` rows of their weights. Their products and biases are the
/// terms of one sum, since a kernel may join the layers or start from a bias.
Row total_of(const Call& call, std::initializer_list<Layer> layers, int64_t first, int64_t count) {
  const Tensor& x = call.input(kX);
  int64_t depth = 0;
  for (const Layer layer : layers) depth += call.input(layer.weight).shape[1] + 1;
  Tensor data = Tensor::zeros({x.dtype, {x.shape[0], depth}});
  Tensor weights = Tensor::zeros({x.dtype, {count, depth}});
  bool is_random = true;
  int64_t column = 0;
  for (const Layer layer : layers) {
    const Row& weight = call.input(layer.weight).reals;
    const int64_t width = call.input(layer.weight).shape[1];
    for (int64_t item = 0; item < x.shape[0]; ++item) {
      Ball* row = &data.reals[item * depth + column];
      for (int64_t i = 0; i < width; ++i)
        row[i] = element_or_zero(call, layer.data, item * width + i);
      row[width] = 1;
    }
    for (int64_t unit = 0; unit < count; ++unit) {
      Ball* row = &weights.reals[unit * depth + column];
      std::copy_n(weight.begin() + (first + unit) * width, width, row);
      row[width] = element_or_zero(call, layer.bias, first + unit);
    }
    is_random &= call.random.has_input(layer.weight) &&
                 (!call.has(layer.bias) || call.random.has_input(layer.bias));
    column += width + 1;
  }
  return matrix_product(std::move(data), std::move(weights), false, true, is_random);
}

/// From the gradient of a layer's result, those of its inputs.
void layer_gradients(const Call& call, Layer layer, const Tensor& of_gates, Answer& gradients) {
  if (call.has(layer.data)) {
    gradients.results[layer.data].reals =
        matrix_product(of_gates, call.input(layer.weight), false, false, false);
  }
  gradients.results[layer.weight].reals =
      matrix_product(of_gates, data_of(call, layer), true, false, false);
  if (!call.has(layer.bias)) return;
  std::vector<Sum<>> sums(of_gates.shape[1]);
  for (size_t i = 0; i < of_gates.reals.size(); ++i) sums[i % sums.size()].add(of_gates.reals[i]);
  write_totals(sums, gradients.results[layer.bias].reals.data(),
               deviations_if(call.random.cotangents));
}

Ball through_sigmoid(Ball g, Ball y) { return g * (1 - y) * y; }
Ball through_tanh(Ball g, Ball y) { return g * (1 - y * y); }

struct LstmUnit {
  /// The place of its first gate among those of all units.
  int64_t first;
  Ball input, forget, candidate, output, before, c, squashed;
};

/// Calls visit(position, unit) for each element of the state.
template <class Visit>
void for_each_lstm_unit(const Call& call, Visit&& visit) {
  const int64_t units = call.input(kWeightHh).shape[1];
  const Row gates = total_of(call, {kOfInput, kOfHidden}, 0, 4 * units);
  for (int64_t i = 0; i < std::ssize(gates) / 4; ++i) {
    const int64_t first = i / units * 4 * units + i % units;
    LstmUnit unit{first,
                  sigmoid(gates[first]),
                  sigmoid(gates[first + units]),
                  real::tanh(gates[first + 2 * units]),
                  sigmoid(gates[first + 3 * units]),
                  element_or_zero(call, kC, i)};
    unit.c = unit.forget * unit.before + unit.input * unit.candidate;
    // A kernel may read the new cell state back from its output.
    unit.squashed = real::tanh(through_storage(unit.c, call.input(kX).dtype));
    visit(i, unit);
  }
}

void lstm(const Call& call, Answer& answer) {
  for_each_lstm_unit(call, [&](int64_t i, const LstmUnit& unit) {
    answer.results[0].reals[i] = unit.output * unit.squashed;
    answer.results[1].reals[i] = unit.c;
  });
}

void lstm_gradients(const Call& call, const Upstream& upstream, Answer& gradients) {
  const LabelledAxes axes = axes_of(call, 4);
  const int64_t units = axes['h'];
  Tensor of_gates = Tensor::zeros({call.input(kX).dtype, axes.shape("br")});
  for_each_lstm_unit(call, [&](int64_t i, const LstmUnit& unit) {
    const Ball of_h = upstream.cotangents[0].reals[i];
    const Ball of_c =
        upstream.cotangents[1].reals[i] + through_tanh(of_h * unit.output, unit.squashed);
    Ball* gate = &of_gates.reals[unit.first];
    gate[0] = through_sigmoid(of_c * unit.candidate, unit.input);
    gate[units] = through_sigmoid(of_c * unit.before, unit.forget);
    gate[2 * units] = through_tanh(of_c * unit.input, unit.candidate);
    gate[3 * units] = through_sigmoid(of_h * unit.squashed, unit.output);
    if (call.has(kC)) gradients.results[kC].reals[i] = of_c * unit.forget;
  });
  for (const Layer layer : {kOfInput, kOfHidden}) layer_gradients(call, layer, of_gates, gradients);
}

struct GruUnit {
  int64_t first;
  /// `recalled` is the hidden layer's part of the candidate, before the reset gate scales it.
  Ball reset, update, recalled, before, candidate;
};

template <class Visit>
void for_each_gru_unit(const Call& call, Visit&& visit) {
  const int64_t units = call.input(kWeightHh).shape[1];
  const Row gates = total_of(call, {kOfInput, kOfHidden}, 0, 2 * units);
  const Row fresh = total_of(call, {kOfInput}, 2 * units, units);
  const Row recalled = total_of(call, {kOfHidden}, 2 * units, units);
  for (int64_t i = 0; i < std::ssize(fresh); ++i) {
    const int64_t item = i / units;
    GruUnit unit{i + 2 * item * units, sigmoid(gates[i + item * units]),
                 sigmoid(gates[i + (item + 1) * units]), recalled[i], element_or_zero(call, kH, i)};
    unit.candidate = real::tanh(fresh[i] + unit.reset * unit.recalled);
    visit(i, unit);
  }
}

void gru(const Call& call, Answer& answer) {
  for_each_gru_unit(call, [&](int64_t i, const GruUnit& unit) {
    answer.results[0].reals[i] =
        hull(unit.candidate + unit.update * (unit.before - unit.candidate),
             (1 - unit.update) * unit.candidate + unit.update * unit.before);
  });
}

void gru_gradients(const Call& call, const Upstream& upstream, Answer& gradients) {
  const LabelledAxes axes = axes_of(call, 3);
  const int64_t units = axes['h'];
  Tensor of_input = Tensor::zeros({call.input(kX).dtype, axes.shape("br")});
  Tensor of_hidden = of_input;
  Row kept(axes.cost("bh"));
  for_each_gru_unit(call, [&](int64_t i, const GruUnit& unit) {
    const Ball g = upstream.cotangents[0].reals[i];
    kept[i] = g * unit.update;
    const Ball of_candidate =
        through_tanh(hull(g * (1 - unit.update), g - kept[i]), unit.candidate);
    const Ball of_update =
        hull(g * (unit.before - unit.candidate), g * unit.before - g * unit.candidate);
    Ball* input = &of_input.reals[unit.first];
    Ball* hidden = &of_hidden.reals[unit.first];
    input[0] = hidden[0] = through_sigmoid(of_candidate * unit.recalled, unit.reset);
    input[units] = hidden[units] = through_sigmoid(of_update, unit.update);
    input[2 * units] = of_candidate;
    hidden[2 * units] = of_candidate * unit.reset;
  });
  layer_gradients(call, kOfInput, of_input, gradients);
  layer_gradients(call, kOfHidden, of_hidden, gradients);
  if (!call.has(kH)) return;
  Row& of_h = gradients.results[kH].reals;
  std::ranges::transform(of_h, kept, of_h.begin(), std::plus());
}

Op cell(Op op, int64_t gates, size_t outputs) {
  op.infer = [=](const Call& call) {
    return OutputTypes(outputs, {call.input(kX).dtype, axes_of(call, gates).shape("bh")});
  };
  op.parts = [=](const Call& call, size_t input) {
    // Every unit reads all of h, so only its rows are independent.
    constexpr std::array<std::string_view, 7> kViews{"bi", "ghi", "ghj", "gh", "gh", "bj", "bh"};
    LabelledAxes axes = axes_of(call, gates);
    axes.bind('j', axes['h'], "h");
    return axes.parts(kViews.at(input), {"bh"});
  };
  op.work = [=](const Call& call) {
    const LabelledAxes axes = axes_of(call, gates);
    return axes.cost("bri") + axes.cost("brh");
  };
  op.intermediates = [=](const Call& call) { return 3 * axes_of(call, gates).cost("br"); };
  if (outputs == 1) {
    op.slice_axes = [](const Call& call) {
      SliceAxis batch = axis_of_first_input(call, 0);
      if (call.has(kH)) batch.of_inputs[kH] = 0;
      return std::vector{batch};
    };
  }
  return ranged(std::move(op));
}

const Definitions definitions{
    cell({.name = "lstm_cell", .forward = lstm, .backward = lstm_gradients}, 4, 2),
    cell({.name = "gru_cell", .forward = gru, .backward = gru_gradients}, 3, 1),
};

}  // namespace
}  // namespace opconform::cell_ops
