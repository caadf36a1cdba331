#include "reference/families/matrix_unit.hpp"

#include <map>

namespace opconform {
namespace {

/// The most that one step cuts off, as a share of 2 to its largest exponent. Volta cuts 4 products
/// and the accumulator to 23 bits. Ampere cuts 9 terms to 24 bits, and Hopper 17 to 25.
constexpr double kLossOfOneStep = 5 * 0x1p-23;

/// Zero for the dtypes that matrix units do not take as they are.
double smallest_normal_factor() {
  const DType dtype = current_arithmetic.precision.storage;
  return is_float(dtype) && format_of(dtype).bits == 16 ? format_of(dtype).smallest_normal : 0;
}

bool may_be_subnormal(Ball x, double smallest_normal) {
  return abs(x).low() < smallest_normal && !x.is_exactly(0);
}

/// A subnormal in y: the sum of a row that it belongs to, and its term.
struct Subnormal {
  int64_t sum;
  size_t term;
};

std::vector<Subnormal> subnormals_in(const std::vector<Ball>& y, const SumRow& row, double normal) {
  std::vector<Subnormal> found;
  for (int64_t j = 0; j < row.sums; ++j) {
    for (size_t k = 0; k < row.terms.size(); ++k) {
      if (may_be_subnormal(y[row.origin.y + j * row.y_step + row.terms[k].y], normal))
        found.push_back({j, k});
    }
  }
  return found;
}

}  // namespace

std::vector<Ball> allowing_for_subnormals(std::vector<Ball> factors,
                                          const std::vector<Ball>& stored) {
  const double normal = smallest_normal_factor();
  for (size_t i = 0; i < factors.size() && normal > 0; ++i) {
    if (may_be_subnormal(stored[i], normal)) factors[i].radius += kLossOfOneStep * normal;
  }
  return factors;
}

std::vector<double> losses_to_subnormals(const Contraction& definition, const Call& call,
                                         const Shape& output) {
  const std::vector<Ball>& x = call.input(definition.x).reals;
  const std::vector<Ball>& y = call.input(definition.y).reals;
  const double normal = smallest_normal_factor();
  const auto is_subnormal = [=](Ball factor) { return may_be_subnormal(factor, normal); };
  if (normal == 0 || x.empty() || y.empty() ||
      (std::ranges::none_of(x, is_subnormal) && std::ranges::none_of(y, is_subnormal)))
    return {};

  std::vector<double> losses(element_count(output));
  std::map<int64_t, std::vector<Subnormal>> by_origin;
  definition.terms(call, output, [&](const SumRow& row) {
    const auto charge = [&](int64_t sum, Ball other_factor) {
      losses[row.output + sum * row.output_step] += kLossOfOneStep * normal * other_factor.reach();
    };
    for (const Term& term : row.unpadded) {
      if (!is_subnormal(x[row.origin.x + term.x])) continue;
      for (int64_t j = 0; j < row.sums; ++j) charge(j, y[row.origin.y + j * row.y_step + term.y]);
    }
    const auto [in_y, is_new] = by_origin.try_emplace(row.origin.y);
    if (is_new) in_y->second = subnormals_in(y, row, normal);
    for (const auto& [sum, term] : in_y->second) {
      if (row.terms[term].x != kPadding) charge(sum, x[row.origin.x + row.terms[term].x]);
    }
  });
  return losses;
}

}  // namespace opconform
