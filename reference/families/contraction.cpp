#include "reference/families/contraction.hpp"

#include "reference/families/elementwise.hpp"
#include "reference/families/exact_products.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {
namespace {

// A whole ULP, because hardware may truncate. An intermediate may be cut at another scale, where
// its ULP is a larger share of it.
void keep_only_bits(std::vector<Ball>& operand, int precision) {
  FloatFormat narrow = format_of(DType::float32);
  narrow.epsilon = std::ldexp(1.0, 1 - precision);
  for (Ball& x : operand) {
    if (!x.is_finite() || x.is_exactly(narrow.round(x.value))) continue;
    x.radius += std::max(narrow.ulp(x.reach()), x.is_exact() ? 0 : narrow.epsilon * x.reach());
  }
}

void quantise_to_int16(std::vector<Ball>& operand) {
  double largest = 0;
  for (const Ball& x : operand) largest = std::max(largest, x.is_finite() ? x.reach() : kInfinity);
  for (Ball& x : operand) {
    if (largest == kInfinity || !x.is_exactly(0)) x.radius += largest / 32767;
  }
}

/// as_factor, which copies to `storage` only if a relaxation has to change the operand.
const std::vector<Ball>& as_factor(const std::vector<Ball>& operand, std::vector<Ball>& storage) {
  if (current_arithmetic.precision.relaxations.empty()) return operand;
  return storage = opconform::as_factor(operand);
}

const std::vector<Integer>& as_factor(const std::vector<Integer>& operand, std::vector<Integer>&) {
  return operand;
}

/// The factors in alpha * sum + beta * bias.
struct Scales {
  Ball alpha = 1;
  Ball beta = 1;
  bool are_one = true;

  Scales(const Contraction& definition, const Call& call) {
    if (!definition.scaled) return;
    const auto scale = [&](const char* name) {
      const double value = call.attributes.real(name);
      return value == 0 || value == 1 ? Ball(value) : constant(value);
    };
    alpha = scale("alpha");
    beta = scale("beta");
    are_one = alpha.is_exactly(1) && beta.is_exactly(1);
  }

  [[nodiscard]] Ball of_bias(Ball bias) const { return beta.is_exactly(0) ? 0 : beta * bias; }

  [[nodiscard, gnu::always_inline]] Ball total(const Sum<>& sum, Ball bias) const {
    if (!are_one) return scaled_total(sum, bias);
    Sum<> biased = sum;
    biased.add(bias);
    return biased.total();
  }

  /// The bias may start the sum, and the terms may be scaled before or after they are added.
  [[nodiscard]] Ball scaled_total(Sum<> sum, Ball bias) const {
    if (alpha.is_exactly(0)) return sum.total().is_finite() ? of_bias(bias) : unconstrained(0);
    sum.add(alpha.is_exactly(1) ? of_bias(bias) : of_bias(bias) / alpha);
    return alpha.is_exactly(1) ? sum.total() : alpha * sum.mean(1);
  }

  [[nodiscard]] Integer total(Sum<Integer> sum, Integer bias) const { return sum.total() + bias; }
};

template <class Number>
void contract(const Contraction& definition, const Call& call, Tensor& output) {
  std::array<std::vector<Number>, 2> narrowed;
  const auto& x = as_factor(call.input(definition.x).elements<Number>(), narrowed[0]);
  const auto& y = as_factor(call.input(definition.y).elements<Number>(), narrowed[1]);
  const Scales scales(definition, call);
  const IndexMap bias =
      call.has(definition.bias) ? definition.bias_positions(call, output.shape) : IndexMap{};
  const Number* addends =
      bias.empty() ? nullptr : call.input(definition.bias).elements<Number>().data();
  const auto finish = [&](int64_t position, const Sum<Number>& sum) {
    output.elements<Number>()[position] =
        scales.total(sum, addends == nullptr ? Number{} : addends[bias[position]]);
  };
  if constexpr (std::is_same_v<Number, Ball>) {
    // Without y the sums are empty, and hold no products.
    if (!y.empty() && ExactProducts::apply_to(x) && ExactProducts::apply_to(y)) {
      ExactProducts products(x, y, finish);
      definition.terms(call, output.shape, [&](const SumRow& row) { products.add(row); });
      return products.flush();
    }
  }
  definition.terms(call, output.shape, [&](const SumRow& row) {
    for (int64_t j = 0; j < row.sums; ++j) {
      const int64_t column = row.origin.y + j * row.y_step;
      Sum<Number> sum;
      for (const Term& term : row.terms)
        sum.add_product(term.x == kPadding ? Number{} : x[row.origin.x + term.x],
                        y[column + term.y]);
      finish(row.output + j * row.output_step, sum);
    }
  });
}

void allow_for_subnormals(const Contraction& definition, const Call& call, Tensor& output) {
  const std::vector<double> losses = losses_to_subnormals(definition, call, output.shape);
  if (losses.empty()) return;
  const double alpha = Scales(definition, call).alpha.reach();
  for (size_t i = 0; i < losses.size(); ++i) {
    if (output.reals[i].is_finite() && std::isfinite(losses[i]))
      output.reals[i].radius += alpha * losses[i];
  }
}

void transpose(const Contraction& definition, const Call& call, const Tensor& cotangent,
               Answer& gradients) {
  const auto operand = [](const Tensor& tensor) {
    return allowing_for_subnormals(opconform::as_factor(tensor.reals), tensor.reals);
  };
  const std::vector<Ball> x = operand(call.input(definition.x));
  const std::vector<Ball> y = operand(call.input(definition.y));
  const std::vector<Ball> g = operand(cotangent);
  std::vector<Sum<>> dx(x.size());
  std::vector<Sum<>> dy(y.size());
  const auto spread = [&](const SumRow& row) {
    for (int64_t j = 0; j < row.sums; ++j) {
      const Ball share = g[row.output + j * row.output_step];
      const Term origin{row.origin.x, row.origin.y + j * row.y_step};
      for (const Term& term : row.unpadded) {
        dx[origin.x + term.x].add_product(share, y[origin.y + term.y]);
        dy[origin.y + term.y].add_product(share, x[origin.x + term.x]);
      }
    }
  };
  definition.terms(call, cotangent.shape, spread);

  const Scales scales(definition, call);
  const auto total = [&](const Sum<>& sum) { return scales.total(sum, 0); };
  std::ranges::transform(dx, gradients.results[definition.x].reals.begin(), total);
  std::ranges::transform(dy, gradients.results[definition.y].reals.begin(), total);
  if (!call.has(definition.bias)) return;
  const IndexMap bias = definition.bias_positions(call, cotangent.shape);
  if (scales.are_one) return scatter_add(g, bias, gradients.results[definition.bias]);
  std::vector<Ball> shares = g;
  for (Ball& element : shares) element = scales.of_bias(element);
  scatter_add(shares, bias, gradients.results[definition.bias]);
}

TensorType result_type(const Contraction& definition, const Call& call) {
  const Tensor& x = call.input(definition.x);
  require_same_dtype(x, call.input(definition.y));
  require(is_float(x.dtype) || !definition.scaled, "the inputs must be floats");
  const DType dtype = call.result_dtype.value_or(x.dtype);
  if (call.has(definition.bias) && call.input(definition.bias).dtype != dtype)
    require_same_dtype(x, call.input(definition.bias));
  return {dtype, definition.shape(call)};
}

}  // namespace

std::vector<Ball> as_factor(std::vector<Ball> operand) {
  const Relaxations& relaxations = current_arithmetic.precision.relaxations;
  if (relaxations.has(Relaxation::matmul_tf32)) keep_only_bits(operand, 11);
  if (relaxations.has(Relaxation::matmul_bf16)) keep_only_bits(operand, 8);
  if (relaxations.has(Relaxation::matmul_int16)) quantise_to_int16(operand);
  return operand;
}

Op contraction(std::string name, const Contraction& definition) {
  Op op{.name = std::move(name)};
  op.infer = [definition](const Call& call) { return OutputTypes{result_type(definition, call)}; };
  op.forward = [definition](const Call& call, Answer& answer) {
    with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
      contract<Number>(definition, call, answer.results[0]);
    });
    allow_for_subnormals(definition, call, answer.results[0]);
  };
  op.backward = [definition](const Call& call, const Upstream& upstream, Answer& gradients) {
    transpose(definition, call, upstream.cotangents[0], gradients);
  };
  op.parts = [definition](const Call& call, size_t input) {
    return definition.parts(call, definition.shape(call), input);
  };
  op.work = [definition](const Call& call) {
    return element_count(definition.shape(call)) * definition.depth(call);
  };
  return op;
}

}  // namespace opconform
