// One step of an optimiser. The inputs are the weight, its gradient and the state, and the outputs
// are the new weight and the new state.

#include "reference/numbers/functions.hpp"
#include "reference/op.hpp"

namespace opconform::optimizer_ops {
namespace {

constexpr size_t kWeight = 0;
constexpr size_t kGradient = 1;
constexpr size_t kFirstState = 2;

Ball setting(const Call& call, const char* name) { return constant(call.attributes.real(name)); }

/// A number such as 1 - beta, which a kernel may compute from rounded settings, or be given
/// rounded. Not even a kernel with narrow steps computes it narrowly: 0.999 is 1 in bfloat16.
template <class Formula>
Ball derived(Formula from_settings) {
  Precision wide = current_arithmetic.precision;
  wide.relaxations = wide.relaxations.without(Relaxation::narrow_intermediates);
  const Ball value = [&] {
    const ArithmeticScope scope(wide);
    return from_settings();
  }();
  return rounded(value);
}

Ball one_minus(const Call& call, const char* name) {
  return derived([&] { return 1 - setting(call, name); });
}

Ball bias_correction(const Call& call, const char* beta) {
  const auto step = static_cast<double>(call.attributes.integer("step"));
  return derived([&] { return 1 - real::pow(setting(call, beta), constant(step)); });
}

/// An unfused kernel reads the new state back from its tensor, and a fused one does not.
Ball new_state(Ball value, Result& state, size_t position) {
  state.reals[position] = value;
  return through_storage(value, state.dtype);
}

/// beta * old + (1 - beta) * sample, also as the linear interpolation that it is, from either end.
Ball moving_average(Ball old, Ball sample, Ball beta, Ball rest) {
  const Ball from_old = old + rest * (sample - old);
  const Ball from_sample = sample - (sample - old) * (1 - rest);
  // From the far end, narrow steps would cancel every digit.
  const bool is_narrow = current_arithmetic.step.format->bits == 16;
  const Ball near = rest.value < 0.5 ? from_old : from_sample;
  return hull(beta * old + rest * sample, is_narrow ? near : hull(from_old, from_sample));
}

void adamw(const Call& call, Answer& answer) {
  const Ball rate = setting(call, "learning_rate");
  const Ball beta1 = setting(call, "beta1");
  const Ball beta2 = setting(call, "beta2");
  const Ball decay = setting(call, "weight_decay");
  const Ball rest1 = one_minus(call, "beta1");
  const Ball rest2 = one_minus(call, "beta2");
  const Ball kept =
      derived([&] { return 1 - setting(call, "learning_rate") * setting(call, "weight_decay"); });
  const Ball first_correction = bias_correction(call, "beta1");
  const Ball second_correction = bias_correction(call, "beta2");
  const Ball root_of_correction = real::sqrt(second_correction);
  const Ball epsilon = setting(call, "epsilon");
  for (size_t i = 0; i < answer.results[0].reals.size(); ++i) {
    const auto input = [&](size_t index) { return call.input(index).reals[i]; };
    const Ball w = input(kWeight);
    const Ball g = input(kGradient);
    const Ball mean =
        new_state(moving_average(input(kFirstState), g, beta1, rest1), answer.results[1], i);
    const Ball square = new_state(moving_average(input(kFirstState + 1), g * g, beta2, rest2),
                                  answer.results[2], i);
    const Ball root =
        hull(real::sqrt(square) / root_of_correction, real::sqrt(square / second_correction));
    const Ball direction = mean / first_correction / (root + epsilon);
    answer.results[0].reals[i] =
        hull(w * kept - rate * direction, w - rate * (direction + decay * w));
  }
}

void sgd(const Call& call, Answer& answer) {
  const Ball momentum = setting(call, "momentum");
  const Ball undamped = one_minus(call, "dampening");
  const Ball decay = setting(call, "weight_decay");
  const Ball rate = setting(call, "learning_rate");
  const bool nesterov = call.attributes.flag("nesterov");
  for (size_t i = 0; i < answer.results[0].reals.size(); ++i) {
    const Ball w = call.input(kWeight).reals[i];
    const Ball given = call.input(kGradient).reals[i];
    // Kernels skip a decay of zero or not, which differs for a weight that is not finite.
    const Ball g = decay.value == 0 ? hull(given, given + decay * w) : given + decay * w;
    const Ball velocity =
        new_state(momentum * call.input(kFirstState).reals[i] + undamped * g, answer.results[1], i);
    answer.results[0].reals[i] = w - rate * (nesterov ? g + momentum * velocity : velocity);
  }
}

void require_share(const Call& call, const char* name) {
  const double value = call.attributes.real(name);
  if (!(value >= 0 && value < 1))
    throw InvalidCall(std::string(name) + " must be from 0 to below 1");
}

Op optimizer(std::string name, size_t states, void (*check_settings)(const Call&),
             void (*forward)(const Call&, Answer&)) {
  const auto infer = [=](const Call& call) {
    const Tensor& weight = call.input(kWeight);
    require(is_float(weight.dtype), "weight must be a float");
    require_same_dtype(weight, call.input(kGradient));
    require_shape(call.input(kGradient), weight.shape, "gradient");
    require(call.attributes.real("learning_rate") >= 0 && call.attributes.real("weight_decay") >= 0,
            "learning_rate and weight_decay must not be negative");
    check_settings(call);
    OutputTypes outputs{weight};
    for (size_t input = kFirstState; input < kFirstState + states; ++input) {
      if (call.input(input).dtype != compute_type(weight.dtype))
        require_same_dtype(weight, call.input(input));
      require_shape(call.input(input), weight.shape, "the state");
      outputs.push_back(call.input(input));
    }
    return outputs;
  };
  const auto parts = [](const Call& call, size_t input) {
    const IndexMap each = identity_positions(call.input(input).shape);
    return IndependentParts{std::ssize(each), each, each};
  };
  return {.name = std::move(name), .infer = infer, .forward = forward, .parts = parts};
}

const Definitions definitions{
    optimizer(
        "adamw_step", 2,
        [](const Call& call) {
          for (const char* beta : {"beta1", "beta2"}) require_share(call, beta);
          require(call.attributes.integer("step") >= 1, "step counts from 1");
        },
        adamw),
    optimizer(
        "sgd_step", 1,
        [](const Call& call) {
          require(call.attributes.real("momentum") > 0, "momentum must be positive");
          require_share(call, "dampening");
        },
        sgd)};

}  // namespace
}  // namespace opconform::optimizer_ops
