#pragma once

namespace opconform {

/// Unwinds work in progress after Ctrl-C or SIGTERM. Not a std::exception: it is no one's error.
struct Interrupted {};

/// From now on, Ctrl-C, SIGTERM and SIGHUP only ask the run to stop. A second Ctrl-C kills it.
void catch_interruptions();

bool is_interrupted();
void throw_if_interrupted();

}  // namespace opconform
