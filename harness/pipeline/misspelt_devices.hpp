#pragma once

#include "reports/model.hpp"

namespace opconform {

/// Warns if an entry names a device that is neither `present` nor registered, but is close to such
/// a name. It is no error, since one file may serve several machines.
void warn_of_misspelt_devices(const std::string& where, const Patterns& entry,
                              std::vector<std::string> present);

}  // namespace opconform
