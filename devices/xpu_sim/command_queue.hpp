// The device's in-order queue.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <utility>

namespace opconform::xpu {

// Commands run as late as an asynchronous device may run them: when something waits. A missing
// wait therefore shows every time, not just when a race is lost. The queue owns its commands.
class CommandQueue {
 public:
  using Command = std::function<void()>;

  void push(Command command) { pending_.push_back(std::move(command)); }

  // Runs what is pending. An error drops the commands behind it, and is kept for synchronize.
  void drain() noexcept {
    try {
      for (; !pending_.empty(); pending_.pop_front()) pending_.front()();
    } catch (...) {
      pending_.clear();
      error_ = std::current_exception();
    }
  }

  void synchronize() {
    drain();
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  std::deque<Command> pending_;
  std::exception_ptr error_;
};

}  // namespace opconform::xpu
