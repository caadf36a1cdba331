#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace opconform {

/// What a worker printed, cut at its separators into one piece per reply. Long pieces lose their
/// middle.
class PrintedOutput {
 public:
  void append(std::string_view text);

  /// Returns what was printed for the next reply. After a crash, that is all since the last
  /// separator.
  std::string take();

 private:
  std::deque<std::string> pieces_;
  std::string unfinished_;
  /// The number of pieces that were taken before their separator arrived, as it may through ssh.
  size_t taken_early_ = 0;
};

}  // namespace opconform
