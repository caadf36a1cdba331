#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "harness/device/worker.hpp"

namespace opconform {

struct WorkerSettings {
  /// The commands that start a worker for a shared library and for a Python file, including any
  /// launcher.
  std::vector<std::string> command;
  std::vector<std::string> python_command;
  Timeouts timeouts;
  /// A shell command that may revive a lost device.
  std::string reset_command;
  /// No launcher is in front of the workers, so they can share memory with the harness.
  bool are_local = false;
};

/// The long-lived workers of one device, shared by all jobs.
class WorkerPool {
 public:
  /// Exclusive use of one worker, until the end of the scope.
  class Lease {
   public:
    explicit Lease(WorkerPool& pool);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    /// Starts a process if there is none yet. It may have failed to load.
    Worker& worker();
    void discard() { pool_.dismiss(std::move(worker_)); }

   private:
    WorkerPool& pool_;
    std::unique_ptr<Worker> worker_;
  };

  WorkerPool(WorkerSettings settings, wire::Load load)
      : settings_(std::move(settings)), load_(std::move(load)) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { retire(); }

  [[nodiscard]] const WorkerSettings& settings() const { return settings_; }
  void set_capacity(size_t workers) { capacity_ = workers; }

  /// Ends the idle workers, so that the next lease gets a fresh one.
  void retire();

  /// How a worker first crashed or hung while destroying the device. Empty if none has.
  [[nodiscard]] std::string destroy_failure() const;

 private:
  void dismiss(std::unique_ptr<Worker> worker);

  WorkerSettings settings_;
  wire::Load load_;
  mutable std::mutex mutex_;
  std::condition_variable freed_;
  size_t capacity_ = 1;
  size_t leased_ = 0;
  std::vector<std::unique_ptr<Worker>> idle_;
  std::string destroy_failure_;
  /// Once destroying or exiting has hung, it is not waited for again.
  std::atomic<bool> destroy_hangs_ = false;
  std::atomic<bool> exit_hangs_ = false;
  std::atomic<bool> has_noted_exit_ = false;
};

}  // namespace opconform
