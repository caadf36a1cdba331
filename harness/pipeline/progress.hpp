#pragma once

#include <chrono>
#include <string_view>

namespace opconform {

/// Tells standard error how far a run is: a bar on a terminal, and plain lines in a log.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `done` is from 0 to 1.
  void show(double done, std::string_view counts, std::string_view current);

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
  int tenths_shown_ = 0;
  /// The first `done` that was shown, since a resumed run does not start from 0.
  double first_done_ = 1;
};

}  // namespace opconform
