#pragma once

#include "harness/generate/generation.hpp"

namespace opconform {

/// A fixed, ordered slice of one subject's cases. It is the unit in which work is scheduled.
using Chunk = std::vector<Case>;

/// The cases of a subject, from its spec alone. Each tier holds all of the one below it.
/// Cases that share a compilation are neighbours.
std::vector<Case> generate_cases(const Subject& subject, Tier tier);

inline constexpr size_t kCasesPerChunk = 64;
inline constexpr int64_t kElementsPerChunk = 200'000;

/// Takes cases or compact ones.
template <class AnyCase>
std::vector<std::vector<AnyCase>> cut_into_chunks(std::vector<AnyCase> cases) {
  std::vector<std::vector<AnyCase>> chunks;
  int64_t elements = 0;
  for (AnyCase& test : cases) {
    elements += test.elements();
    if (chunks.empty() || chunks.back().size() == kCasesPerChunk || elements > kElementsPerChunk) {
      chunks.emplace_back();
      elements = test.elements();
    }
    chunks.back().push_back(std::move(test));
  }
  return chunks;
}

/// Keeps the cases of at most `count` compilations. Those that serve the most cases come first, and
/// ties are broken by a hash.
std::vector<Case> with_few_shapes(std::vector<Case> cases, size_t count);

/// Throws InputError if the spec names an unknown generator, or its shapes give no call that its
/// reference can evaluate.
void check_generates_cases(const Spec& spec);

}  // namespace opconform
