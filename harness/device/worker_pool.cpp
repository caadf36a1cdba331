#include "harness/device/worker_pool.hpp"

#include <cstdio>

#include "harness/device/interruption.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

/// Prints to standard error, since every command ends workers but only some write a report.
void warn(const std::string& plugin, const std::string& trouble) {
  std::fputs(printable(single_line(plugin) + ": " + hanging(trouble) + "\n").c_str(), stderr);
}

}  // namespace

WorkerPool::Lease::Lease(WorkerPool& pool) : pool_(pool) {
  std::unique_lock lock(pool.mutex_);
  pool.freed_.wait(lock, [&] { return pool.leased_ < pool.capacity_; });
  ++pool.leased_;
  if (pool.idle_.empty()) return;
  worker_ = std::move(pool.idle_.back());
  pool.idle_.pop_back();
}

WorkerPool::Lease::~Lease() {
  if (worker_ && !worker_->is_usable()) discard();
  const std::lock_guard lock(pool_.mutex_);
  if (worker_) pool_.idle_.push_back(std::move(worker_));
  --pool_.leased_;
  pool_.freed_.notify_one();
}

Worker& WorkerPool::Lease::worker() {
  if (worker_) return *worker_;
  const WorkerSettings& settings = pool_.settings_;
  const bool is_python = pool_.load_.plugin.ends_with(".py");
  worker_ = std::make_unique<Worker>(is_python ? settings.python_command : settings.command,
                                     pool_.load_, settings.timeouts, settings.are_local);
  return *worker_;
}

void WorkerPool::retire() {
  std::unique_lock lock(mutex_);
  auto idle = std::exchange(idle_, {});
  lock.unlock();
  for (auto& worker : idle) dismiss(std::move(worker));
}

void WorkerPool::dismiss(std::unique_ptr<Worker> worker) {
  if (!worker || !worker->is_usable() || destroy_hangs_) return;
  try {
    if (const auto death = worker->destroy_device()) {
      if (death->timed_out) destroy_hangs_ = true;
      const std::lock_guard lock(mutex_);
      if (!destroy_failure_.empty()) return;
      destroy_failure_ = "while destroying the device, " + death->message;
      warn(load_.plugin, destroy_failure_);
    } else if (const auto late = exit_hangs_ ? std::nullopt : worker->await_exit()) {
      if (late->timed_out) exit_hangs_ = true;
      if (!has_noted_exit_.exchange(true))
        warn(load_.plugin, "after destroying the device, " + late->message);
    }
  } catch (const Interrupted&) {
    destroy_hangs_ = true;
  }
}

std::string WorkerPool::destroy_failure() const {
  const std::lock_guard lock(mutex_);
  return destroy_failure_;
}

}  // namespace opconform
