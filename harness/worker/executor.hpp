#pragma once

#include <functional>
#include <list>

#include "harness/worker/host_call.hpp"

namespace opconform::worker {

/// Runs requests on a device, and keeps its latest compilations for the calls that follow.
class Executor {
 public:
  using Announce = std::function<void(wire::Reply::Stage)>;

  /// Borrows `plugin`.
  Executor(const Plugin& plugin, Announce announce)
      : plugin_(plugin), announce_(std::move(announce)) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  wire::Reply run(const wire::Request& request);

 private:
  struct Compilation {
    wire::Bytes key;
    void* executable = nullptr;
    std::vector<std::optional<wire::Type>> results;
  };

  const Compilation& compiled(const wire::Request& request);
  void invoke(const wire::Request& request, const HostCall& call, wire::Reply& reply);
  /// Waits for queued work. False if the device can no longer be used.
  bool wait(wire::Reply& reply) const;

  const Plugin& plugin_;
  Announce announce_;
  /// The most recently used first.
  std::list<Compilation> compilations_;
};

}  // namespace opconform::worker
