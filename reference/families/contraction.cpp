#include "reference/families/contraction.hpp"

#include "reference/families/aggregate_error.hpp"
#include "reference/families/contracted_sums.hpp"
#include "reference/families/elementwise.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {
namespace {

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

  [[nodiscard, gnu::always_inline]] Ball total(const Sum<>& sum, Ball bias,
                                               Deviations deviations) const {
    if (!are_one) return scaled_total(sum, bias, deviations);
    Sum<> biased = sum;
    biased.add(bias);
    return biased.total_within(deviations);
  }

  /// The bias may start the sum, and the terms may be scaled before or after they are added.
  [[nodiscard]] Ball scaled_total(Sum<> sum, Ball bias, Deviations deviations) const {
    if (alpha.is_exactly(0)) return sum.total().is_finite() ? of_bias(bias) : unconstrained(0);
    sum.add(alpha.is_exactly(1) ? of_bias(bias) : of_bias(bias) / alpha);
    return alpha.is_exactly(1) ? sum.total_within(deviations) : alpha * sum.mean(1, deviations);
  }
};

/// For each element of the output, what is added to its sum.
template <class Number>
class Bias {
 public:
  Bias(const Contraction& definition, const Call& call, const Shape& output) {
    if (!call.has(definition.bias)) return;
    positions_ = definition.bias_positions(call, output);
    addends_ = call.input(definition.bias).elements<Number>().data();
  }

  Number operator[](int64_t position) const {
    return addends_ == nullptr ? Number{} : addends_[positions_[position]];
  }

 private:
  IndexMap positions_;
  const Number* addends_ = nullptr;
};

AllTerms all_terms(const Contraction& definition, const Call& call, const Shape& output) {
  return [&](const TermVisitor& visit) { definition.terms(call, output, visit); };
}

std::vector<Ball> as_reals(const std::vector<Integer>& integers) {
  std::vector<Ball> reals(integers.size());
  std::ranges::transform(integers, reals.begin(),
                         [](Integer x) { return static_cast<double>(x.value); });
  return reals;
}

void contract_integers(const Contraction& definition, const Call& call, Tensor& output) {
  const std::vector<Integer>& x = call.input(definition.x).integers;
  const std::vector<Integer>& y = call.input(definition.y).integers;
  const Bias<Integer> bias(definition, call, output.shape);
  // Sums of products of bytes are exact in double, where they are far quicker.
  if (bytes_of(call.input(definition.x).dtype) == 1) {
    return sum_terms(all_terms(definition, call, output.shape), as_reals(x), as_reals(y), false,
                     [&](int64_t position, const Sum<>& sum) {
                       output.integers[position] =
                           Integer(static_cast<int64_t>(sum.value())) + bias[position];
                     });
  }
  definition.terms(call, output.shape, [&](const SumRow& row) {
    for (int64_t j = 0; j < row.sums; ++j) {
      const int64_t position = row.output + j * row.output_step;
      Sum<Integer> sum;
      for (const Term& term : row.unpadded)
        sum.add_product(x[row.origin.x + term.x], y[row.origin.y + j * row.y_step + term.y]);
      output.integers[position] = sum.total() + bias[position];
    }
  });
}

void contract(const Contraction& definition, const Call& call, Answer& answer) {
  Tensor& output = answer.results[0];
  const Scales scales(definition, call);
  const Bias<Ball> bias(definition, call, output.shape);
  const int64_t depth = definition.depth(call);
  const bool x_is_random = call.random.has_input(definition.x);
  const bool y_is_random = call.random.has_input(definition.y);
  const bool is_random = (x_is_random || y_is_random) && depth + 1 >= kFewestRandomTerms;
  // With one random factor, the sums that share a line of it have much the same error.
  std::vector<Ball> typical(is_random && x_is_random && y_is_random ? output.reals.size() : 0);
  sum_terms(all_terms(definition, call, output.shape),
            as_stored_factor(call.input(definition.x).reals),
            as_stored_factor(call.input(definition.y).reals), is_random,
            [&](int64_t position, const Sum<>& sum) {
              output.reals[position] = scales.total(sum, bias[position], deviations_if(is_random));
              if (!typical.empty())
                typical[position] = scales.total(sum, bias[position], kTypicalOfRandomSigns);
            });
  if (!typical.empty())
    check_aggregate_error(answer, 0, depth, [&](int64_t position) { return typical[position]; });
}

void transpose(const Contraction& definition, const Call& call, const Tensor& cotangent,
               Answer& gradients) {
  const std::vector<Ball> g = as_stored_factor(cotangent.reals);
  const std::array inputs{definition.x, definition.y};
  const std::array sums = sum_transposed_terms(
      all_terms(definition, call, cotangent.shape), as_stored_factor(call.input(inputs[0]).reals),
      as_stored_factor(call.input(inputs[1]).reals), g, call.random.cotangents);
  const Scales scales(definition, call);
  const Deviations deviations = deviations_if(call.random.cotangents);
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::ranges::transform(sums[i], gradients.results[inputs[i]].reals.begin(),
                           [&](const Sum<>& sum) { return scales.total(sum, 0, deviations); });
    if (sums[i].empty() || !call.random.cotangents || !call.random.has_input(inputs[1 - i]))
      continue;
    const int64_t depth = std::ranges::max(sums[i], {}, &Sum<>::terms).terms();
    if (depth < kFewestRandomTerms) continue;
    check_aggregate_error(gradients, inputs[i], depth, [&](int64_t position) {
      return scales.total(sums[i][position], 0, kTypicalOfRandomSigns);
    });
  }
  if (!call.has(definition.bias)) return;
  std::vector<Ball> shares = g;
  if (!scales.are_one) {
    for (Ball& element : shares) element = scales.of_bias(element);
  }
  scatter_add(shares, definition.bias_positions(call, cotangent.shape),
              gradients.results[definition.bias], deviations);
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

Op contraction(std::string name, const Contraction& definition) {
  Op op{.name = std::move(name)};
  op.infer = [definition](const Call& call) { return OutputTypes{result_type(definition, call)}; };
  op.forward = [definition](const Call& call, Answer& answer) {
    if (is_float(call.input(definition.x).dtype)) return contract(definition, call, answer);
    contract_integers(definition, call, answer.results[0]);
  };
  op.backward = [definition](const Call& call, const Upstream& upstream, Answer& gradients) {
    transpose(definition, call, upstream.cotangents[0], gradients);
  };
  op.parts = [definition](const Call& call, size_t input) {
    return definition.parts(call, definition.shape(call), input);
  };
  op.work = [definition](const Call& call) {
    return saturating_product(element_count(definition.shape(call)), definition.depth(call));
  };
  op.slice_axes = [definition](const Call& call) {
    return definition.slice_axes(call, definition.shape(call));
  };
  return op;
}

}  // namespace opconform
