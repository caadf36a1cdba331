#pragma once

#include "harness/case/case.hpp"

namespace opconform::test {

/// Quick enough to prepare for every input.
inline bool is_small(const Case& test) {
  constexpr int64_t kMostElements = 256;
  return test.elements() <= kMostElements &&
         (test.invalid || std::ranges::all_of(test.calls, [&](const CallCase& call) {
            return cost_of(*test.subject.spec, call) <= kMostElements;
          }));
}

}  // namespace opconform::test
