#pragma once

#include "harness/data/prepared.hpp"

namespace opconform {

/// A forward call as --input, --attr and --dtype describe it.
struct CallFiles {
  std::vector<std::string> inputs;
  std::vector<std::string> attributes;
  /// The dtypes that files of raw bytes hold.
  std::vector<DType> dtypes;
  /// Those that are stated for one input, by its name.
  std::map<std::string, DType> input_dtypes;
};

/// That call, with its inputs as they are stored.
struct StoredCall {
  Subject subject;
  CallCase description;
  std::vector<std::optional<StoredTensor>> inputs;
};

/// Throws InputError.
StoredCall read_call(const Spec& spec, const CallFiles& given);

/// Makes a case of the call, with its answer. Throws InputError.
PreparedCase prepare_stored(const StoredCall& call);

/// From --attr K=JSON, with defaults filled in. Throws InputError.
Attributes read_attributes(const Spec& spec, const std::vector<std::string>& assignments);

}  // namespace opconform
