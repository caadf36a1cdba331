#pragma once

#include "harness/pipeline/device_target.hpp"

namespace opconform {

/// If a graph has failed, runs each of its ops alone on the data that it met, and notes in the
/// execution the known failures that these show.
void note_known_steps(const DeviceTarget& target, const PreparedCase& graph, Execution& execution);

}  // namespace opconform
