#include "harness/pipeline/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace opconform {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 24;
constexpr const char* kClearLine = "\r\x1b[K";

bool is_capable_terminal() {
  const char* type = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress() : on_terminal_(is_capable_terminal()) {}

Progress::~Progress() {
  if (on_terminal_) std::fputs(kClearLine, stderr);
}

void Progress::show(double done, std::string_view counts, std::string_view current) {
  done = std::clamp(done, 0.0, 1.0);
  first_done_ = std::min(first_done_, done);
  const auto now = Clock::now();
  const int tenths = static_cast<int>(done * 10);
  // A log gets a line per tenth. So that it never looks stuck, it also gets one early, and then at
  // growing intervals.
  const Clock::duration longest = std::clamp<Clock::duration>(shown_ - start_, 2s, 30s);
  if (now - shown_ < (on_terminal_ ? 100ms : tenths > tenths_shown_ ? 1s : longest)) return;
  shown_ = now;
  tenths_shown_ = tenths;
  const double seconds = std::chrono::duration<double>(now - start_).count();
  const double advance = done - first_done_;
  const std::string left =
      advance > 0.01 ? fmt::format(", {:.0f} s left", seconds * (1 - done) / advance) : "";
  const std::string line =
      fmt::format("{:3.0f}%  {}  {:.0f} s{}  {}", 100 * done, counts, seconds, left, current);
  const std::string bar = fmt::format(
      "[{:<{}}] {}", std::string(static_cast<size_t>(done * kBarWidth), '#'), kBarWidth, line);
  std::fputs(
      (on_terminal_ ? kClearLine + bar.substr(0, terminal_width() - 1) : line + "\n").c_str(),
      stderr);
}

}  // namespace opconform
