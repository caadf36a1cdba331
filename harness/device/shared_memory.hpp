#pragma once

#include "harness/files/descriptor.hpp"
#include "harness/worker/shared_frames.hpp"

namespace opconform {

/// The harness's side of the memory that it shares with one local worker.
struct SharedMemory {
  /// Sealed, so that the worker cannot shorten it under the harness.
  Descriptor file;
  wire::SharedFrames requests;
  wire::SharedFrames replies;
  /// What `requests` holds at first, by which the worker knows the file.
  wire::Bytes token;

  /// Empty if the system does not allow it.
  static std::optional<SharedMemory> make();
};

}  // namespace opconform
