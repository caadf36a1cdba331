#include "harness/pipeline/task_queue.hpp"

#include <thread>
#include <vector>

namespace opconform {

void TaskQueue::push_back(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  changed_.notify_one();
}

void TaskQueue::push_front(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_front(std::move(task));
  changed_.notify_one();
}

void TaskQueue::run(size_t threads) {
  {
    std::vector<std::jthread> others;
    for (size_t i = 1; i < threads; ++i) others.emplace_back([this] { work(); });
    work();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void TaskQueue::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return failure_ || !tasks_.empty() || running_ == 0; });
    if (failure_ || tasks_.empty()) break;
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    ++running_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      task();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --running_;
    if (!failure_) failure_ = failure;
  }
  changed_.notify_all();
}

}  // namespace opconform
