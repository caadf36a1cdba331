#pragma once

#include "harness/cases/generators.hpp"

namespace opconform {

/// A fixed, ordered run of one subject's cases: the unit of work.
using Chunk = std::vector<Case>;

/// The cases of a subject, from its spec alone. Each tier holds all of the one below it.
/// Cases that share a compilation are neighbours.
std::vector<Case> generate_cases(const Subject& subject, Tier tier);

std::vector<Chunk> cut_into_chunks(std::vector<Case> cases);

/// What a compiler sees of a case: its id without the values.
std::string compilation_key(const Case& test);

/// Throws InputError if the spec's shapes give no call that its reference can evaluate.
void check_generates_cases(const Spec& spec);

}  // namespace opconform
