#pragma once

#include <string>
#include <string_view>

namespace opconform {

/// The text with U+FFFD for each byte sequence that is not UTF-8.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 without control characters other than newline and tab, so that a plugin's text
/// cannot drive a terminal or break an XML file.
std::string printable(std::string_view text);

/// Printable, with line breaks and tabs spelt out too. For names.
std::string single_line(std::string_view text);

/// The start of a text as a single line, for a message that quotes it.
std::string excerpt(std::string_view text);

/// The text with its later lines indented, so that they cannot pass for lines of our own. For
/// messages.
std::string hanging(std::string_view text);

}  // namespace opconform
