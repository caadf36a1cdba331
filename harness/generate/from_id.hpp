#pragma once

#include "harness/case/case.hpp"
#include "harness/spec/catalogue.hpp"

namespace opconform {

/// Rebuilds a case from any well-formed id, whether or not a generator makes it. Throws InputError.
Case parse_case_id(const Catalogue& catalogue, const std::string& id);

/// The same for what follows the op's name in an id.
Case parse_case_of(const Spec& spec, const std::string& rest);

}  // namespace opconform
