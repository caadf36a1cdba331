// When a statistic is too far off to be chance. Each bound holds for any number of draws, and a
// sound device breaks each side of one with a chance of at most exp(-kSurprise).
#pragma once

#include <cstdint>

namespace opconform::draws {

/// The surprise of an event is minus the logarithm of its chance. docs/random.md derives the chance
/// of a false alarm in a run from this one, which is that of 2e-22.
inline constexpr double kSurprise = 50;

/// Chernoff's bound on how many of some trials succeed. Their mean chance is from `least` to
/// `most`. They are independent, or each has a chance in that range whatever came before it.
bool is_plausible_count(int64_t count, int64_t trials, double least, double most);

/// How far the chance of an event can be off before so many draws show it, at worst.
double resolution_of(int64_t draws);

/// How far from 1/2 the mean of so many uniform draws from 0 to 1 can be.
double reach_of_uniform_mean(int64_t draws);

/// Bernstein's bound on how far the mean of independent terms can be from its expectation. No term
/// is further than `reach` from its own.
double reach_of_mean(int64_t terms, double variance, double reach);

}  // namespace opconform::draws
