#include "reference/families/contraction.hpp"

#include "reference/families/elementwise.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {
namespace {

constexpr size_t kBias = 2;

void keep_only_bits(std::vector<Ball>& operand, int precision) {
  FloatFormat narrow = format_of(DType::float32);
  narrow.epsilon = std::ldexp(1.0, 1 - precision);
  for (Ball& x : operand) {
    // A whole ULP, because hardware may truncate.
    if (x.is_finite() && (!x.is_exact() || narrow.round(x.value) != x.value))
      x.radius += narrow.ulp(x.reach());
  }
}

void quantise_to_int16(std::vector<Ball>& operand) {
  double largest = 0;
  for (const Ball& x : operand) largest = std::max(largest, x.is_finite() ? x.reach() : kInfinity);
  for (Ball& x : operand) {
    if (largest == kInfinity || !x.is_exactly(0)) x.radius += largest / 32767;
  }
}

/// A factor's elements as a matrix unit reads them.
std::vector<Ball> as_read(std::vector<Ball> operand) {
  const Relaxations& relaxations = current_arithmetic.precision.relaxations;
  if (relaxations.has(Relaxation::matmul_tf32)) keep_only_bits(operand, 11);
  if (relaxations.has(Relaxation::matmul_bf16)) keep_only_bits(operand, 8);
  if (relaxations.has(Relaxation::matmul_int16)) quantise_to_int16(operand);
  return operand;
}

const std::vector<Integer>& as_read(const std::vector<Integer>& operand) { return operand; }

template <class Number>
void contract(const Contraction& definition, const Call& call, Tensor& output) {
  const std::vector<Number>& x = as_read(call.input(0).elements<Number>());
  const std::vector<Number>& y = as_read(call.input(1).elements<Number>());
  const IndexMap bias = call.has(kBias) ? definition.bias_positions(output.shape) : IndexMap{};
  definition.terms(call, output.shape, [&](int64_t position, const std::vector<Term>& terms) {
    Sum<Number> sum;
    for (const Term& term : terms)
      sum.add_product(term.x == kPadding ? Number{} : x[term.x], y[term.y]);
    if (!bias.empty()) sum.add(call.input(kBias).elements<Number>()[bias[position]]);
    output.elements<Number>()[position] = sum.total();
  });
}

void transpose(const Contraction& definition, const Call& call, const Tensor& cotangent,
               Answer& gradients) {
  const std::vector<Ball> x = as_read(call.input(0).reals);
  const std::vector<Ball> y = as_read(call.input(1).reals);
  const std::vector<Ball> g = as_read(cotangent.reals);
  std::vector<Sum<>> dx(x.size());
  std::vector<Sum<>> dy(y.size());
  definition.terms(call, cotangent.shape, [&](int64_t position, const std::vector<Term>& terms) {
    for (const Term& term : terms) {
      if (term.x == kPadding) continue;
      dx[term.x].add_product(g[position], y[term.y]);
      dy[term.y].add_product(g[position], x[term.x]);
    }
  });
  std::ranges::transform(dx, gradients.results[0].reals.begin(), &Sum<>::total);
  std::ranges::transform(dy, gradients.results[1].reals.begin(), &Sum<>::total);
  if (call.has(kBias))
    scatter_add(g, definition.bias_positions(cotangent.shape), gradients.results[kBias]);
}

}  // namespace

Op contraction(std::string name, const Contraction& definition) {
  return {.name = std::move(name),
          .infer =
              [definition](const Call& call) {
                require_same_dtype(call.input(0), call.input(1));
                if (call.has(kBias)) require_same_dtype(call.input(0), call.input(kBias));
                return OutputTypes{
                    {call.result_dtype.value_or(call.input(0).dtype), definition.shape(call)}};
              },
          .forward =
              [definition](const Call& call, Answer& answer) {
                with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
                  contract<Number>(definition, call, answer.results[0]);
                });
              },
          .backward =
              [definition](const Call& call, const Upstream& upstream, Answer& gradients) {
                transpose(definition, call, upstream.cotangents[0], gradients);
              },
          .lanes =
              [definition](const Call& call, size_t input) {
                return definition.lanes(call, definition.shape(call), input);
              }};
}

}  // namespace opconform
