#pragma once

#include <string>

namespace opconform {

/// The page, showing a report or a sweep, whichever this JSON is.
std::string page_with(const std::string& json);

}  // namespace opconform
