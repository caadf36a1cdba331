#pragma once

#include "harness/data/prepared.hpp"

namespace opconform {

/// A forward call as --input, --attr and --dtype describe it.
struct CallFiles {
  std::vector<std::string> inputs;
  std::vector<std::string> attributes;
  /// The dtypes that files of raw bytes hold.
  std::vector<DType> dtypes;
};

/// Makes a case of that one call, with its answer. Throws InputError.
PreparedCase prepare_from_files(const Spec& spec, const CallFiles& given);

/// From --attr K=JSON, with defaults filled in. Throws InputError.
Attributes read_attributes(const Spec& spec, const std::vector<std::string>& assignments);

}  // namespace opconform
