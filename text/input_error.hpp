#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

/// Bad usage or a bad input file. The message is for the user, and the exit code is 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As in: unknown dtype "flaot16"; did you mean "float16"?
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known);

}  // namespace opconform
