#pragma once

#include "reference/numbers/range.hpp"
#include "reference/op.hpp"

namespace opconform {

/// One for each element of an op's output. An element without one is left as its formula bounds it.
using Ranges = std::vector<std::optional<Range>>;

/// Narrows ranges that start as the whole number line.
using RangeFormula = std::function<void(const Call&, Ranges&)>;

/// `op`, which has one output, with two more conditions on its relaxed bounds.
///
/// A long narrow sum can be so uncertain that its ball holds zero or overflows, which would leave
/// all that follows free. Here an output or a gradient is free only if it is also free when steps
/// keep their narrow range but round finely. Otherwise it must be finite.
///
/// And each output stays in its range.
Op ranged(Op op, const RangeFormula& formula = {});

void never_negative(const Call& call, Ranges& ranges);

}  // namespace opconform
