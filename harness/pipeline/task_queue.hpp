#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

namespace opconform {

/// Tasks for a few threads. A task may add more.
class TaskQueue {
 public:
  using Task = std::function<void()>;

  void push_back(Task task);
  void push_front(Task task);

  /// Returns when no task is left. If one throws, no more are started and that is rethrown.
  void run(size_t threads);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  size_t running_ = 0;
  std::exception_ptr failure_;
};

}  // namespace opconform
