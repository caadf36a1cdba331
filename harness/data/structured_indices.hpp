#pragma once

#include "harness/case/case.hpp"
#include "harness/case/random.hpp"

namespace opconform {

/// The values of an index input whose kind is not `positions`. `other` holds those of the input
/// that it depends on. If the call's inputs clash, as an invalid call's may, they are zeros.
Tensor make_structured_indices(const Spec& spec, const CallCase& call, size_t input,
                               const std::optional<Tensor>& other, RandomKey key);

/// Fills the slots of each paged cache that no sequence owns with NaN, or with a large integer.
/// Literal data is left as it is.
void poison_unowned_slots(const Spec& spec, const CallCase& description, Call& call);

}  // namespace opconform
