// Activations, in forms that do not overflow on the way to a finite result.
#include <cmath>
#include <numbers>

#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::activation_ops {
namespace {

struct Relu {
  OC_SCALAR T value(T x) const { return x < 0 ? 0 : x; }
  OC_SCALAR T derivative(T x) const { return x > 0 ? 1 : 0; }
};

struct LeakyRelu {
  explicit LeakyRelu(const Job& job) : slope(job.attribute("slope").real()) {}
  OC_SCALAR T value(T x) const { return x < 0 ? static_cast<T>(slope) * x : x; }
  OC_SCALAR T derivative(T x) const { return x > 0 ? 1 : static_cast<T>(slope); }

  double slope;
};

struct Prelu {
  OC_SCALAR T value(T x, T weight) const { return x < 0 ? weight * x : x; }
  OC_SCALAR T x_gradient(T g, T x, T weight) const { return x > 0 ? g : g * weight; }
  OC_SCALAR T y_gradient(T g, T x, T) const { return x > 0 ? 0 : g * x; }
};

Array on_channels(const Array& weight, const Array& x) {
  const bool is_shared = weight.rank() <= 1 && weight.size() == 1;
  require(is_shared || (x.rank() >= 2 && weight.shape == Shape{x.shape[1]}), "a weight of shape ",
          weight.shape, " does not fit the channels of ", x.shape);
  return along_axis(weight, x, 1);
}

// x times a gate: the normal distribution function, or its approximation by tanh, which is written
// here as a sigmoid because 1 + tanh cancels.
struct Gelu {
  static constexpr double kLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double kCubic = 0.044715 * kLinear;

  explicit Gelu(const Job& job) {
    const std::string_view form = job.attribute("approximate").text();
    require(form == "none" || form == "tanh", "approximate is \"", form, "\", not none or tanh");
    approximate = form == "tanh";
  }

  OC_SCALAR T logit(T x) const { return x * (T(kLinear) + T(kCubic) * x * x); }
  OC_SCALAR T gate(T x) const {
    if (approximate) return Sigmoid().value(logit(x));
    return std::erfc(-x * T(std::numbers::sqrt2 / 2)) / 2;
  }
  OC_SCALAR T gate_derivative(T x) const {
    if (!approximate) return T(kLinear / 4) * std::exp(-x * x / 2);
    const T slope = Sigmoid().derivative(logit(x));
    return slope == 0 ? 0 : slope * (T(kLinear) + T(3 * kCubic) * x * x);
  }

  OC_SCALAR T value(T x) const { return gated(x, gate(x)); }
  OC_SCALAR T derivative(T x) const { return gate(x) + x * gate_derivative(x); }

  bool approximate;
};

struct Elu {
  explicit Elu(const Job& job) : alpha(job.attribute("alpha").real()) {}
  OC_SCALAR T value(T x) const { return x > 0 ? x : static_cast<T>(alpha) * std::expm1(x); }
  OC_SCALAR T derivative(T x) const { return x > 0 ? 1 : static_cast<T>(alpha) * std::exp(x); }

  double alpha;
};

struct Selu {
  static constexpr double kScale = 1.0507009873554804934;
  static constexpr double kDepth = 1.6732632423543772848 * kScale;

  OC_SCALAR T value(T x) const { return x > 0 ? T(kScale) * x : T(kDepth) * std::expm1(x); }
  OC_SCALAR T derivative(T x) const { return x > 0 ? T(kScale) : T(kDepth) * std::exp(x); }
};

struct LogSigmoid {
  OC_SCALAR T value(T x) const { return -Softplus().value(-x); }
  OC_SCALAR T derivative(T x) const { return Sigmoid().value(-x); }
};

struct Softsign {
  OC_SCALAR T value(T x) const { return std::isinf(x) ? sign_of(x) : x / (1 + std::fabs(x)); }
  OC_SCALAR T derivative(T x) const { return 1 / squared(1 + std::fabs(x)); }
};

struct Mish {
  OC_SCALAR T gate(T x) const { return std::tanh(Softplus().value(x)); }
  OC_SCALAR T value(T x) const { return gated(x, gate(x)); }
  OC_SCALAR T derivative(T x) const {
    const T share = gate(x);
    return share + x * Sigmoid().value(x) * (1 - share * share);
  }
};

struct Hardsigmoid {
  OC_SCALAR T value(T x) const { return x <= -3 ? 0 : x >= 3 ? 1 : (x + 3) / 6; }
  OC_SCALAR T derivative(T x) const { return std::fabs(x) < 3 ? T{1} / 6 : 0; }
};

struct Hardswish {
  OC_SCALAR T value(T x) const { return gated(x, Hardsigmoid().value(x)); }
  OC_SCALAR T derivative(T x) const { return x <= -3 ? 0 : x >= 3 ? 1 : (2 * x + 3) / 6; }
};

struct Logit {
  OC_SCALAR T value(T x) const { return std::log(x / (1 - x)); }
  OC_SCALAR T derivative(T x) const { return 1 / (x * (1 - x)); }
};

const Definitions definitions{
    define<Unary<Relu>, kNumbers>("relu", kExact),
    define<Unary<Sigmoid>>("sigmoid"),
    define<Unary<Gelu>>("gelu"),
    define<Unary<Elu>>("elu"),
    define<Unary<Selu>>("selu"),
    define<Unary<LogSigmoid>>("log_sigmoid"),
    define<Unary<Silu>>("silu"),
    define<Unary<Softplus>>("softplus"),
    define<Unary<Softsign>>("softsign"),
    define<Unary<Mish>>("mish"),
    define<Unary<Hardsigmoid>>("hardsigmoid"),
    define<Unary<Hardswish>>("hardswish"),
    define<Unary<Logit>>("logit"),
    define<Unary<LeakyRelu>>("leaky_relu"),
    define<Binary<Prelu, on_channels>>("prelu"),
};

}  // namespace
}  // namespace opconform::kernels::activation_ops
