#include "reference/families/labelled_axes.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/logistic.hpp"

namespace opconform::causal_conv1d_ops {
namespace {

enum Input : size_t { kX, kWeight, kBias, kState };

constexpr std::array<LabelledInput, 4> kInputs{
    {{"x", "bcl"}, {"weight", "cw"}, {"bias", "c", true}, {"state", "bcp", true}}};

LabelledAxes axes_of(const Call& call) {
  LabelledAxes axes(call, kInputs);
  require(axes['w'] > 0, "the window must not be empty");
  axes.bind('p', axes['w'] - 1, "state");
  return axes;
}

/// One channel of one sequence.
struct Channel {
  int64_t index;
  int64_t length;
  std::span<const Ball> weights;
  Ball bias;
  /// The state, and then x.
  Row samples;

  Channel(const Call& call, const LabelledAxes& axes, int64_t row)
      : index(row % axes['c']),
        length(axes['l']),
        weights(std::span(call.input(kWeight).reals).subspan(index * axes['w'], axes['w'])),
        bias(element_or_zero(call, kBias, index)) {
    samples.reserve(axes['p'] + length);
    for (int64_t i = 0; i < axes['p']; ++i)
      samples.push_back(element_or_zero(call, kState, row * axes['p'] + i));
    const auto x = call.input(kX).reals.begin() + row * length;
    samples.insert(samples.end(), x, x + length);
  }

  [[nodiscard]] Ball convolved(int64_t step) const {
    Sum<> sum;
    sum.add(bias);
    for (size_t i = 0; i < weights.size(); ++i) sum.add_product(weights[i], samples[step + i]);
    return sum.total();
  }
};

void convolve(const Call& call, Answer& answer) {
  const LabelledAxes axes = axes_of(call);
  const bool activates = call.attributes.flag("silu");
  for (int64_t row = 0; row < axes.cost("bc"); ++row) {
    const Channel channel(call, axes, row);
    for (int64_t step = 0; step < channel.length; ++step) {
      const Ball y = channel.convolved(step);
      answer.results[0].reals[row * channel.length + step] = activates ? silu(y) : y;
    }
    std::copy(channel.samples.begin() + channel.length, channel.samples.end(),
              answer.results[1].reals.begin() + row * axes['p']);
  }
}

void convolution_gradients(const Call& call, const Upstream& upstream, Answer& gradients) {
  const LabelledAxes axes = axes_of(call);
  const bool activates = call.attributes.flag("silu");
  const int64_t past = axes['p'];
  std::vector<Sum<>> of_weight(axes.cost("cw"));
  std::vector<Sum<>> of_bias(axes['c']);
  for (int64_t row = 0; row < axes.cost("bc"); ++row) {
    const Channel channel(call, axes, row);
    std::vector<Sum<>> of_samples(channel.samples.size());
    for (int64_t step = 0; step < channel.length; ++step) {
      Ball g = upstream.cotangents[0].reals[row * channel.length + step];
      if (activates) {
        const Ball y = channel.convolved(step);
        g = g * silu_slope(y, sigmoid(y));
      }
      of_bias[channel.index].add(g);
      for (int64_t i = 0; i <= past; ++i) {
        of_weight[channel.index * (past + 1) + i].add_product(g, channel.samples[step + i]);
        of_samples[step + i].add_product(g, channel.weights[i]);
      }
    }
    for (int64_t i = 0; i < past; ++i)
      of_samples[channel.length + i].add(upstream.cotangents[1].reals[row * past + i]);
    for (int64_t i = 0; i < past && call.has(kState); ++i)
      gradients.results[kState].reals[row * past + i] = of_samples[i].total();
    for (int64_t step = 0; step < channel.length; ++step)
      gradients.results[kX].reals[row * channel.length + step] = of_samples[past + step].total();
  }
  const Deviations deviations = deviations_if(call.random.cotangents);
  write_totals(of_weight, gradients.results[kWeight].reals.data(), deviations);
  if (call.has(kBias)) write_totals(of_bias, gradients.results[kBias].reals.data(), deviations);
}

const Definitions definitions{ranged({
    .name = "causal_conv1d",
    .infer =
        [](const Call& call) {
          const Shape state = axes_of(call).shape("bcp");
          return OutputTypes{call.input(kX), {call.input(kX).dtype, state}};
        },
    .forward = convolve,
    .backward = convolution_gradients,
    .parts =
        [](const Call& call, size_t input) {
          return axes_of(call).parts(kInputs.at(input).axes, {"bcl", "bcp"});
        },
    .work = [](const Call& call) { return axes_of(call).cost("bclw"); },
    .intermediates = [](const Call& call) { return axes_of(call).cost("bclw"); },
})};

}  // namespace
}  // namespace opconform::causal_conv1d_ops
