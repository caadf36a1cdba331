#pragma once

#include "reports/model.hpp"

namespace opconform {

/// Warns of an entry's devices that are neither `present` nor registered, but nearly the name of
/// one. It is no error, since one file may serve several machines.
void warn_of_misspelt_devices(const std::string& where, const Patterns& entry,
                              std::vector<std::string> present);

}  // namespace opconform
