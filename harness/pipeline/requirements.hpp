#pragma once

#include "harness/spec/catalogue.hpp"
#include "reports/model.hpp"

namespace opconform {

/// Every op, as reports list it.
std::vector<OpReport> catalogue_report(const Catalogue& catalogue);

/// Appends the entries of a --require file. Throws InputError.
void read_requirements(const std::filesystem::path& file, const Catalogue& catalogue,
                       std::vector<Patterns>& requirements);

}  // namespace opconform
