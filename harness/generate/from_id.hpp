#pragma once

#include "harness/case/case.hpp"
#include "harness/spec/catalogue.hpp"

namespace opconform {

/// Rebuilds a case from any well-formed id, whether or not a generator makes it. Throws InputError.
Case parse_case_id(const Catalogue& catalogue, const std::string& id);

}  // namespace opconform
