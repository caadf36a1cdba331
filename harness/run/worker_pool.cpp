#include "harness/run/worker_pool.hpp"

namespace opconform {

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
                                     pool_.load_, settings.timeouts);
  return *worker_;
}

void WorkerPool::retire() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace opconform
