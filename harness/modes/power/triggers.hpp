#pragma once

#include "harness/modes/power/model_calls.hpp"

namespace opconform {

/// The traits that a bug needs all at once. See traits.hpp.
struct Trigger {
  /// Sorted.
  std::vector<std::string> traits;

  /// As the `faulty` plugin takes it.
  [[nodiscard]] std::string text() const;
  /// False for a call that is not valid.
  [[nodiscard]] bool holds(const Subject& subject, const CallCase& call) const;
  [[nodiscard]] bool is_met_by(const Case& test) const;
};

/// `count` traits of the call, each about something else.
Trigger draw_trigger(const ModelCall& model, size_t count, RandomKey key);

/// The call with each size as small as the trigger allows, but none cut below `least`.
CallCase cut_down(ModelCall model, const Trigger& trigger, int64_t least);

}  // namespace opconform
