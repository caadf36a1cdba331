// Activations, in forms that do not overflow on the way to a finite result.
#include <cmath>
#include <numbers>

#include "devices/kernels/ops/elementwise.hpp"
#include "devices/kernels/require.hpp"

namespace opconform::kernels {
namespace {

struct Relu {
  OC_SCALAR T value(T x) const { return x < 0 ? 0 : x; }
  OC_SCALAR T derivative(T x) const { return x > 0 ? 1 : 0; }
};

struct Sigmoid {
  OC_SCALAR T value(T x) const {
    const T decay = std::exp(-std::fabs(x));
    return (x < 0 ? decay : 1) / (1 + decay);
  }
  OC_SCALAR T derivative(T x) const {
    const T decay = std::exp(-std::fabs(x));
    return decay / ((1 + decay) * (1 + decay));
  }
};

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

  OC_SCALAR T value(T x) const {
    const T share = gate(x);
    return share == 0 ? -T{0} : x * share;
  }
  OC_SCALAR T derivative(T x) const { return gate(x) + x * gate_derivative(x); }

  bool approximate;
};

struct Elu {
  explicit Elu(const Job& job) : alpha(job.attribute("alpha").real()) {}
  OC_SCALAR T value(T x) const { return x > 0 ? x : static_cast<T>(alpha) * std::expm1(x); }
  OC_SCALAR T derivative(T x) const { return x > 0 ? 1 : static_cast<T>(alpha) * std::exp(x); }

  double alpha;
};

struct Softplus {
  OC_SCALAR T value(T x) const { return Relu().value(x) + std::log1p(std::exp(-std::fabs(x))); }
  OC_SCALAR T derivative(T x) const { return Sigmoid().value(x); }
};

const Definitions definitions{
    define<Unary<Relu>, kNumbers>("relu", kExact),
    define<Unary<Sigmoid>>("sigmoid"),
    define<Unary<Gelu>>("gelu"),
    define<Unary<Elu>>("elu"),
    define<Unary<Softplus>>("softplus"),
};

}  // namespace
}  // namespace opconform::kernels
