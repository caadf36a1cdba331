// Named faults: each models a bug that shipped in a real backend, with its narrow trigger.
#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "devices/faulty/engine.hpp"

namespace opconform::faulty {

// The kernel that runs in one cell, in place of the sound one.
struct NamedFault {
  const char* name;
  const char* op;
  oc_dtype dtype;
  void (*kernel)(const Call&);
  uint32_t direction = OC_FORWARD;
};

inline std::map<std::string, NamedFault>& named_faults() {
  static std::map<std::string, NamedFault> faults;
  return faults;
}

// Define a static object of this type to add faults.
struct NamedFaults {
  NamedFaults(std::initializer_list<NamedFault> faults) {
    for (const NamedFault& fault : faults) named_faults().emplace(fault.name, fault);
  }
};

}  // namespace opconform::faulty
