// For extensions that differ from their base in dtypes.
#pragma once

#include "reference/op.hpp"

namespace opconform {

/// The call without its data, for shape inference with other dtypes.
Call signature_of(const Call& call);

/// `op` for narrow operands, with a float32 result if they are floats and otherwise an int64 one.
/// Its definition must take its results' dtypes from the answer.
Op into_wide_dtype(Op op);

}  // namespace opconform
