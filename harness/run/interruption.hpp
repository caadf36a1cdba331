#pragma once

namespace opconform {

/// Unwinds work in progress after Ctrl-C or SIGTERM. Not a std::exception: it is no one's error.
struct Interrupted {};

/// From now on, the first Ctrl-C, SIGTERM or SIGHUP only asks the run to stop.
void catch_interruptions();

void throw_if_interrupted();

}  // namespace opconform
