#pragma once

#include "harness/generate/generation.hpp"

namespace opconform {

/// A fixed, ordered slice of one subject's cases. It is the unit in which work is scheduled.
using Chunk = std::vector<Case>;

/// The cases of a subject, from its spec alone. Each tier holds all of the one below it.
/// Cases that share a compilation are neighbours.
std::vector<Case> generate_cases(const Subject& subject, Tier tier);

std::vector<Chunk> cut_into_chunks(std::vector<Case> cases);

/// Keeps the cases of at most `count` compilations. Those that serve the most cases come first, and
/// ties are broken by a hash.
std::vector<Case> with_few_shapes(std::vector<Case> cases, size_t count);

/// Throws InputError if the spec names an unknown generator, or its shapes give no call that its
/// reference can evaluate.
void check_generates_cases(const Spec& spec);

}  // namespace opconform
