#include "harness/device/printed_output.hpp"

#include <utility>

#include "harness/secrets/secrets.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {
namespace {

constexpr size_t kLongestPiece = 4000;
constexpr size_t kMostPieces = 4096;

std::string shortened(std::string_view printed) {
  // Redact first, since the cut could leave part of a secret.
  std::string text = redacted_plugin_text(printed);
  if (text.size() <= kLongestPiece) return text;
  return text.substr(0, kLongestPiece / 2) + "\n...\n" +
         text.substr(text.size() - kLongestPiece / 2 + 5);
}

}  // namespace

void PrintedOutput::append(std::string_view text) {
  unfinished_ += text;
  size_t start = 0;
  for (size_t end = 0; (end = unfinished_.find(wire::kOutputSeparator, start)) != std::string::npos;
       start = end + wire::kOutputSeparator.size()) {
    if (taken_early_ > 0) {
      --taken_early_;
    } else if (pieces_.size() < kMostPieces) {
      pieces_.push_back(shortened(unfinished_.substr(start, end - start)));
    }
  }
  unfinished_ = shortened(unfinished_.substr(start));
}

std::string PrintedOutput::take() {
  if (pieces_.empty()) {
    ++taken_early_;
    return std::exchange(unfinished_, {});
  }
  std::string piece = std::move(pieces_.front());
  pieces_.pop_front();
  return piece;
}

}  // namespace opconform
