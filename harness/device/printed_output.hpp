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

  /// The piece of the next reply, or after a crash, what was printed since the last.
  std::string take();

 private:
  std::deque<std::string> pieces_;
  std::string unfinished_;
  /// Pieces that were taken before their separator arrived, as it may through ssh.
  size_t taken_early_ = 0;
};

}  // namespace opconform
