#pragma once

#include "harness/spec/catalogue.hpp"

namespace opconform::test {

inline const Catalogue& builtin_specs() {
  static const Catalogue catalogue(SOURCE_DIR "/op_specs", {});
  return catalogue;
}

/// The message of the InputError that `body` throws.
template <class Body>
std::string complaint(Body&& body) {
  try {
    body();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no complaint";
}

}  // namespace opconform::test
