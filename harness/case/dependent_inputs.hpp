#pragma once

#include "harness/case/case.hpp"
#include "reference/families/ggml_blocks.hpp"

/// What the shapes of a call mean for inputs whose values depend on other inputs.
namespace opconform {

/// An axis that an input lacks counts as 1.
int64_t value_of(const ExtentProduct& product, const CallCase& call);

/// What each index points into, in turn along the last axis of indices of this shape.
Shape index_extents(const IndexRule& rule, const CallCase& call, const Shape& indices);

/// How many groups an input of offsets, starts or ends makes.
int64_t group_count(const IndexRule& rule, const Operand& operand);

/// Nothing if values can be made that keep every rule of the spec. A call may be valid by its
/// shapes and still have none, as when there are more distinct slots to fill than the cache has.
std::optional<std::string> why_inputs_clash(const Spec& spec, const CallCase& call);

/// Null unless the input holds ggml's blocks.
const GgmlFormat* ggml_format_of(const Spec& spec, const CallCase& call, size_t input);

}  // namespace opconform
