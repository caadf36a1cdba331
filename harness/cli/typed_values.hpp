#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Values of options, in the forms that people type.
namespace opconform {

/// The items of "a,b" or "a, b". A comma within brackets belongs to its glob. Throws InputError if
/// there are none, since an empty selection means everything.
std::vector<std::string> listed_items(std::string_view option, std::string_view list);

/// Splits "cpu,xpu_sim" into its devices. An argument that has options, or names a file, is not
/// split.
std::vector<std::string> listed_devices(const std::string& argument);

/// The index of `text` among `names`. Throws InputError.
size_t parse_choice(std::string_view what, const std::string& text,
                    const std::vector<std::string>& names);

/// In seconds, from "90", "90s", "1.5m", "1m30s", "500ms" or "2h".
std::optional<double> parse_duration(std::string_view text);

}  // namespace opconform
