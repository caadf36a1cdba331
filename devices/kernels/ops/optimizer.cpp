// One step of an optimiser, fused into one kernel. Settings are combined in double on the host.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/state.hpp"

namespace opconform::kernels::optimizer_ops {
namespace {

double setting(const Job& job, const char* name) {
  const double value = job.attribute(name).real();
  require(value >= 0, name, " is ", value, ", but must not be negative");
  return value;
}

double share(const Job& job, const char* name) {
  const double value = setting(job, name);
  require(value < 1, name, " is ", value, ", but must be below 1");
  return value;
}

Array gradient_of(const Job& job) {
  Array gradient = job.data_input(1);
  require(gradient.shape == job.input(0).shape, "the gradient has shape ", gradient.shape, ", not ",
          job.input(0).shape);
  return gradient;
}

// Result 1 is input 2, and so on.
Array state(const Job& job, size_t result) {
  const Array given = job.input(result + 1);
  const oc_dtype dtype = job.call.dtype();
  require((given.dtype == dtype || given.dtype == compute_dtype(dtype)) &&
              given.shape == job.input(0).shape,
          "state of ", dtype_name(given.dtype), " ", given.shape, " does not suit the weight");
  return updated_input(job, result, result + 1);
}

struct AdamW {
  template <class T>
  static void forward(const Job& job) {
    const double rate = setting(job, "learning_rate");
    const double beta1 = share(job, "beta1");
    const double beta2 = share(job, "beta2");
    const int64_t step = job.attribute("step").integer();
    require(step >= 1, "step is ", step, ", but counts from 1");
    const T kept = 1 - rate * setting(job, "weight_decay");
    const T step_size = rate / (1 - std::pow(beta1, step));
    const T root_of_correction = std::sqrt(1 - std::pow(beta2, step));
    const T epsilon = job.attribute("epsilon").real();
    const T old_mean = beta1, new_mean = 1 - beta1, old_square = beta2, new_square = 1 - beta2;

    const Elements<T> gradient(gradient_of(job));
    const Elements<T> means(state(job, 1));
    const Elements<T> squares(state(job, 2));
    const Array weights = updated_input(job, 0, 0);
    const Elements<T> weight(weights);
    map(job.engine, weights, [=] OC_HOST_DEVICE(int64_t i) {
      const T g = gradient[i];
      const T mean = old_mean * means[i] + new_mean * g;
      const T square = old_square * squares[i] + new_square * (g * g);
      means.store(i, mean);
      squares.store(i, square);
      return weight[i] * kept -
             step_size * (mean / (std::sqrt(square) / root_of_correction + epsilon));
    });
  }
};

struct Sgd {
  template <class T>
  static void forward(const Job& job) {
    const T rate = setting(job, "learning_rate");
    const T decay = setting(job, "weight_decay");
    const T momentum = setting(job, "momentum");
    require(momentum > 0, "momentum must be positive");
    const T undamped = 1 - share(job, "dampening");
    const bool nesterov = job.attribute("nesterov").flag();

    const Elements<T> gradient(gradient_of(job));
    const Elements<T> velocities(state(job, 1));
    const Array weights = updated_input(job, 0, 0);
    const Elements<T> weight(weights);
    map(job.engine, weights, [=] OC_HOST_DEVICE(int64_t i) {
      const T w = weight[i];
      const T g = gradient[i] + decay * w;
      const T velocity = momentum * velocities[i] + undamped * g;
      velocities.store(i, velocity);
      return w - rate * (nesterov ? g + momentum * velocity : velocity);
    });
  }
};

const Definitions definitions{define<AdamW>("adamw_step", 0, {"exp_avg", "exp_avg_sq"}),
                              define<Sgd>("sgd_step", 0, {"momentum_buffer"})};

}  // namespace
}  // namespace opconform::kernels::optimizer_ops
