#include "reference/families/elementwise.hpp"

#include "reference/families/slice_axes.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {
namespace {

Shape broadcast_shape(const Call& call) {
  Shape shape;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    shape = broadcast(shape, call.input(input).shape);
  }
  return shape;
}

void require_one_dtype(Op& op) {
  op.infer = [infer = op.infer](const Call& call) {
    for (size_t input = 1; input < call.inputs.size(); ++input)
      require_same_dtype(call.input(0), call.input(input));
    return infer(call);
  };
}

/// Calls body(output position, x, y, z) for each triple of broadcast elements.
template <class Body>
void for_each_triple(const Call& call, Body&& body) {
  const IndexMap from_z = operand_positions(call, 2);
  const std::vector<Ball>& z = call.input(2).reals;
  for_each_pair<Ball>(call, [&](size_t i, Ball x, Ball y) { body(i, x, y, z[from_z[i]]); });
}

/// A kernel may multiply the cotangent into an operand or the output first, and overflow there.
/// Or it may do so last, when the rest of the product has underflowed.
[[gnu::always_inline]] inline Ball chain_rule(Ball cotangent, Ball slope,
                                              std::initializer_list<Ball> factors) {
  const StepLoss& step = current_arithmetic.step;
  Ball term = cotangent * slope;
  double largest = 0;
  for (const Ball factor : factors)
    largest = std::max(largest, factor.is_finite() ? factor.reach() : 0);
  if (largest > 0 && cotangent.reach() * largest > step.overflow_at)
    return unconstrained(term.value);
  if (!term.is_exact() && term.reach() < step.format->smallest_normal * largest)
    term.radius += step.underflow * largest;
  return term;
}

/// Narrow steps may overflow, which frees a result. But where the true result of finite operands is
/// infinite, as at a pole, an op that is right over the whole range still has to give that.
void keep_true_infinities(const Call& call, Tensor& y) {
  const Precision& precision = current_arithmetic.precision;
  if (!precision.whole_range || !precision.relaxations.has(Relaxation::narrow_intermediates))
    return;
  std::vector<bool> is_certain(y.reals.size(), true);
  for (size_t input = 0; input < call.inputs.size() && !y.reals.empty(); ++input) {
    const IndexMap positions = operand_positions(call, input);
    for (size_t i = 0; i < positions.size(); ++i) {
      const Ball x = call.input(input).reals[positions[i]];
      if (!x.is_exact() || !x.is_finite()) is_certain[i] = false;
    }
  }
  for (size_t i = 0; i < y.reals.size(); ++i) {
    if (is_certain[i] && std::isinf(y.reals[i].value)) y.reals[i].radius = 0;
  }
}

void sum_each_alone(const std::vector<Ball>& terms, Tensor& gradient) {
  std::ranges::transform(terms, gradient.reals.begin(), [](Ball term) {
    Sum<> alone;
    alone.add(term);
    return alone.total();
  });
}

/// Gathers each output element's slopes, and sums them back over the broadcast axes.
template <size_t kInputs>
class Backpropagation {
 public:
  explicit Backpropagation(const Upstream& upstream) { terms_.fill(upstream.cotangents[0].reals); }

  void set_slopes(size_t position, const std::array<Ball, kInputs>& slopes,
                  std::initializer_list<Ball> factors) {
    for (size_t input = 0; input < kInputs; ++input)
      terms_[input][position] = chain_rule(terms_[input][position], slopes[input], factors);
  }

  void sum_into(const Call& call, Answer& gradients) const {
    for (size_t input = 0; input < kInputs; ++input) {
      Tensor& gradient = gradients.results[input];
      if (gradient.reals.size() == terms_[input].size()) {
        sum_each_alone(terms_[input], gradient);
      } else {
        scatter_add(terms_[input], operand_positions(call, input), gradient);
      }
    }
  }

 private:
  std::array<std::vector<Ball>, kInputs> terms_;
};

}  // namespace

IndexMap operand_positions(const Call& call, size_t input) {
  return broadcast_positions(call.input(input).shape, broadcast_shape(call));
}

void scatter_add(const std::vector<Ball>& terms, const IndexMap& positions, Tensor& gradient,
                 Deviations deviations) {
  if (terms.size() == gradient.reals.size() &&
      std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end())
    return sum_each_alone(terms, gradient);
  std::vector<Sum<>> sums(gradient.reals.size());
  for (size_t i = 0; i < terms.size(); ++i) sums[positions[i]].add(terms[i]);
  write_totals(sums, gradient.reals.data(), deviations);
}

Op elementwise(std::string name) {
  return {
      .name = std::move(name),
      .infer =
          [](const Call& call) {
            return OutputTypes{{call.input(call.inputs.size() - 1).dtype, broadcast_shape(call)}};
          },
      .parts =
          [](const Call& call, size_t input) {
            const Shape& shape = call.input(input).shape;
            return IndependentParts{element_count(shape), identity_positions(shape),
                                    operand_positions(call, input)};
          },
      .elementwise = true,
      .slice_axes = [](const Call& call) { return broadcast_axes(call, broadcast_shape(call)); }};
}

Op unary_with_attributes(std::string name,
                         const std::function<UnaryFormula(const Attributes&)>& formula) {
  Op op = elementwise(std::move(name));
  op.forward = [formula](const Call& call, Answer& answer) {
    const UnaryFormula f = formula(call.attributes);
    const Tensor& x = call.input(0);
    require(is_float(x.dtype) || f.integer, "the input must be a float");
    if (f.values) {
      f.values(x.reals, answer.results[0].reals);
    } else {
      std::ranges::transform(x.reals, answer.results[0].reals.begin(), std::cref(f.value));
    }
    std::ranges::transform(x.integers, answer.results[0].integers.begin(), f.integer);
    keep_true_infinities(call, answer.results[0]);
  };
  op.backward = [formula](const Call& call, const Upstream& upstream, Answer& gradients) {
    const UnaryFormula f = formula(call.attributes);
    const std::vector<Ball>& x = call.input(0).reals;
    for (size_t i = 0; i < x.size(); ++i) {
      const Ball y = upstream.outputs[0].reals[i];
      gradients.results[0].reals[i] =
          chain_rule(upstream.cotangents[0].reals[i], f.slope(x[i], y), {x[i], y});
    }
  };
  return op;
}

Op unary(std::string name, const UnaryFormula& formula) {
  Op op = unary_with_attributes(std::move(name), [formula](const Attributes&) { return formula; });
  op.single_step = formula.single_step;
  op.signed_zeros = formula.signed_zeros;
  return op;
}

Op binary(std::string name, const BinaryFormula& formula) {
  Op op = elementwise(std::move(name));
  op.single_step = formula.single_step;
  op.signed_zeros = formula.signed_zeros;
  require_one_dtype(op);
  op.forward = [formula](const Call& call, Answer& answer) {
    Result& z = answer.results[0];
    if (is_float(z.dtype) && formula.values) {
      for_each_pair<Ball>(call, [&](int64_t i, Ball x, Ball y) { formula.values(x, y, i, z); });
    } else if (is_float(z.dtype)) {
      require(formula.value != nullptr, "the inputs cannot be floats");
      for_each_pair<Ball>(call,
                          [&](size_t i, Ball x, Ball y) { z.reals[i] = formula.value(x, y); });
      keep_true_infinities(call, z);
    } else {
      require(formula.integer != nullptr, "the inputs must be floats");
      for_each_pair<Integer>(
          call, [&](size_t i, Integer x, Integer y) { z.integers[i] = formula.integer(x, y); });
    }
  };
  if (!formula.slopes) return op;
  op.backward = [formula](const Call& call, const Upstream& upstream, Answer& gradients) {
    Backpropagation<2> chain(upstream);
    for_each_pair<Ball>(call, [&](size_t i, Ball x, Ball y) {
      const Ball z = upstream.outputs[0].reals[i];
      chain.set_slopes(i, formula.slopes(x, y, z), {x, y, z});
    });
    chain.sum_into(call, gradients);
  };
  return op;
}

Op ternary(std::string name, const TernaryFormula& formula) {
  Op op = elementwise(std::move(name));
  require_one_dtype(op);
  op.forward = [formula](const Call& call, Answer& answer) {
    require(is_float(call.input(0).dtype), "the inputs must be floats");
    for_each_triple(call, [&](size_t i, Ball x, Ball y, Ball z) {
      answer.results[0].reals[i] = formula.value(x, y, z);
    });
  };
  op.backward = [formula](const Call& call, const Upstream& upstream, Answer& gradients) {
    Backpropagation<3> chain(upstream);
    for_each_triple(call, [&](size_t i, Ball x, Ball y, Ball z) {
      chain.set_slopes(i, formula.slopes(x, y, z), {x, y, z});
    });
    chain.sum_into(call, gradients);
  };
  return op;
}

Op per_channel(Op op, const std::function<std::optional<size_t>(const Call&)>& axis_of) {
  const auto broadcasting = [axis_of](Call call) {
    const std::optional<size_t> axis = axis_of(call);
    const Shape& x = call.input(0).shape;
    Shape shape(axis ? x.size() - *axis : 0, 1);
    if (axis) shape[0] = x[*axis];
    for (std::optional<Tensor>& input : std::span(call.inputs).subspan(1)) {
      if (input) input->shape = shape;
    }
    return call;
  };
  const auto adapt = [&]<class Out, class... More>(std::function<Out(const Call&, More...)>& part) {
    if (!part) return;
    part = [broadcasting, part](const Call& call, More... more) {
      return part(broadcasting(call), more...);
    };
  };
  adapt(op.infer);
  adapt(op.forward);
  adapt(op.backward);
  adapt(op.parts);
  op.elementwise = false;
  op.slice_axes = nullptr;
  return op;
}

}  // namespace opconform
