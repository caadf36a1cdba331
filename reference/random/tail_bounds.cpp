#include "reference/random/tail_bounds.hpp"

#include <algorithm>
#include <cmath>

namespace opconform::draws {
namespace {

/// The Kullback-Leibler divergence of one coin from another.
double divergence(double share, double chance) {
  const auto term = [](double seen, double due) {
    return seen == 0 ? 0 : seen * std::log(seen / due);
  };
  return term(share, chance) + term(1 - share, 1 - chance);
}

}  // namespace

bool is_plausible_count(int64_t count, int64_t trials, double least, double most) {
  if (trials == 0) return true;
  const auto n = static_cast<double>(trials);
  const double share = static_cast<double>(count) / n;
  const double chance = std::clamp(std::clamp(share, least, most), 0.0, 1.0);
  // The divergence is at most chi-square, which needs no logarithm.
  if (n * (share - chance) * (share - chance) <= kSurprise * chance * (1 - chance)) return true;
  return n * divergence(share, chance) <= kSurprise;
}

double resolution_of(int64_t draws) {
  return std::sqrt(kSurprise / (2 * static_cast<double>(draws)));
}

// A uniform variable is sub-Gaussian with its own variance, 1/12.
double reach_of_uniform_mean(int64_t draws) {
  return std::sqrt(kSurprise / (6 * static_cast<double>(draws)));
}

double reach_of_mean(int64_t terms, double variance, double reach) {
  const double share = kSurprise / static_cast<double>(terms);
  return std::sqrt(2 * variance * share) + 2 * reach * share / 3;
}

}  // namespace opconform::draws
