#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace opconform {

using Json = nlohmann::ordered_json;

/// Without spaces. Bytes that are not UTF-8 become replacement characters.
std::string one_line(const Json& json);

}  // namespace opconform
