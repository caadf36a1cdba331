#pragma once

#include "reference/numbers/range.hpp"
#include "reference/op.hpp"

namespace opconform {

/// A range for each element of an op's first output. An element without one keeps the bound that
/// its formula gives.
using Ranges = std::vector<std::optional<Range>>;

/// Narrows ranges that start as the whole number line.
using RangeFormula = std::function<void(const Call&, Ranges&)>;

/// Tightens the relaxed bounds of `op` in two ways.
///
/// A long sum in a narrow format can be so uncertain that its ball holds zero or overflows, which
/// would leave all that follows unconstrained. Here an output or a gradient is unconstrained only
/// if it also is when steps keep their narrow range but round finely. Otherwise it must be finite.
///
/// The first output must also stay in the range that `formula` gives it.
Op ranged(Op op, const RangeFormula& formula = {});

void never_negative(const Call& call, Ranges& ranges);

}  // namespace opconform
