// Ways to change the values or the layouts of a call, as the levels of a CallSpace's factor.
#pragma once

#include "harness/generate/call_space.hpp"

namespace opconform {

using Variations = std::vector<CallSpace::Variation>;

/// Gives inputs the traits that a spec names. Throws InputError for one that means nothing.
CallSpace::Variation with_traits(const Subject& subject, const TraitsByInput& traits);

/// The same variation, for only those calls in which no layout that it gives is dense after all, as
/// channels-last is with one channel.
CallSpace::Variation with_telling_layouts(const Subject& subject, CallSpace::Variation variation);

/// A factor for the layout of each input, of the upstream gradient, and of the results.
std::vector<Variations> layout_variations(const Subject& subject, const Form& form);

/// Special values at one place, values that make long sums tight, and the values of models.
Variations value_variations(const Subject& subject, const Form& form);

}  // namespace opconform
