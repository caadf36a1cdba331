#pragma once

#include "harness/device/claims.hpp"

/// The limits of a claim are those on ranks, extents, operand dtypes and attribute values.
namespace opconform {

/// A case is of ordinary size if some extent is at least this.
inline constexpr int64_t kOrdinaryExtent = 16;

/// As in "rank at most 4 and last extent a multiple of 16". Empty if the claim has none in
/// this cell.
std::string limits_text(const Claim& claim, const Subject& subject);

bool allows_ordinary_sizes(const Claim& claim);

/// The same claim with no limits. As before, it takes invalid calls and wider results only if it
/// asked for them.
Claim without_limits(const Claim& claim, const Spec& spec);

}  // namespace opconform
