#include "harness/device/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "harness/device/interruption.hpp"
#include "harness/device/received.hpp"
#include "harness/secrets/secrets.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kPollMilliseconds = 100;
constexpr size_t kReadBytes = 1 << 16;
constexpr ssize_t kBytesOfMuchOutput = 4096;
/// Enough to empty a pipe, but not to follow a flood for ever.
constexpr int kMostReads = 32;
/// Each announcement of a stage renews the time limit. A call makes two for each compilation, and
/// may compile both itself and its forward call.
constexpr size_t kMostAnnouncements = 4;
constexpr size_t kLongestDescription = 64 << 20;
/// What a reply may hold beyond the results that its request staged.
constexpr size_t kReplyAllowance = 8 * wire::kMostUnexpectedBytes;
constexpr double kMostSecondsToExit = 10;
constexpr double kSecondsToEndWhenInterrupted = 3;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

bool is_out_of_grace(Clock::time_point start) {
  return is_interrupted() && seconds_since(start) > kSecondsToEndWhenInterrupted;
}

/// As write, but the pipe takes the pages rather than a copy. They must not change until they are
/// answered, or the worker is given up. Some containers forbid the call.
ssize_t lend_to_pipe(int pipe, std::span<const uint8_t> bytes) {
  const iovec pages{const_cast<uint8_t*>(bytes.data()), bytes.size()};
  const ssize_t lent = vmsplice(pipe, &pages, 1, SPLICE_F_NONBLOCK);
  return lent >= 0 ? lent : write(pipe, bytes.data(), bytes.size());
}

/// A plugin's text loses its secrets on arrival, so that a known failure drafted from it fits it.
template <class... Texts>
void redact(Texts&... texts) {
  ((texts = redacted_plugin_text(texts)), ...);
}

}  // namespace

Worker::Worker(const std::vector<std::string>& command, wire::Load load, Timeouts timeouts,
               bool is_local)
    : shared_(is_local ? SharedMemory::make() : std::nullopt),
      process_(command, shared_ ? shared_->file.get() : -1),
      timeouts_(timeouts) {
  if (shared_) load.shared_token = shared_->token;
  wire::Bytes frame;
  wire::append_frame(load, frame);
  const auto death = exchange(frame, timeouts_.compile_seconds, kLongestDescription,
                              [&](std::span<const uint8_t> reply) {
                                loaded_ = received_loaded(reply);
                                return std::nullopt;
                              });
  if (death) {
    loaded_ = {.status = OC_ERROR,
               .message = "while loading the plugin, " + with_last_output(*death).message};
  } else {
    printed_.take();
  }
  redact(loaded_.name, loaded_.message, loaded_.version, loaded_.libraries,
         loaded_.instruction_set);
  usable_ = loaded_.status == OC_OK;
  if (!loaded_.shares_memory) shared_.reset();
}

Death Worker::with_last_output(Death death) {
  std::string output = valid_utf8(printed_.take());
  while (output.ends_with('\n')) output.pop_back();
  if (!output.empty()) death.message += ": " + output;
  return death;
}

std::optional<Death> Worker::destroy_device() {
  usable_ = false;
  is_ending_ = true;
  process_.input.close();
  const auto death = exchange({}, timeouts_.call_seconds, kReplyAllowance,
                              [](std::span<const uint8_t>) { return std::nullopt; });
  if (death) return with_last_output(*death);
  printed_.take();
  return std::nullopt;
}

std::optional<Death> Worker::await_exit() {
  const double seconds = std::min(timeouts_.call_seconds, kMostSecondsToExit);
  for (const auto start = Clock::now(); seconds_since(start) < seconds;) {
    if (is_out_of_grace(start)) throw Interrupted{};
    const auto ending = process_.ending(5ms);
    read_printed_output();
    if (ending == "exited with status 0") return std::nullopt;
    if (ending) return with_last_output({false, "the worker " + *ending});
  }
  return with_last_output({true, fmt::format("the worker did not exit within {:g} s", seconds)});
}

void Worker::read_printed_output() {
  Descriptor& pipe = process_.errors;
  std::array<char, kReadBytes> block;
  for (int reads = 0; reads < kMostReads && pipe.get() >= 0; ++reads) {
    const ssize_t size = read(pipe.get(), block.data(), block.size());
    if (size == 0) pipe.close();
    if (size > 0) printed_.append({block.data(), static_cast<size_t>(size)});
    // The marks between the calls of one batch are far fewer.
    has_printed_ |= size >= kBytesOfMuchOutput;
    if (size < std::ssize(block)) break;
  }
}

bool Worker::pump(std::span<const uint8_t>& outgoing) {
  // The mark after each call need not wake the harness, unless the pipe might fill up.
  const bool watches_errors = has_printed_ || !shared_bytes_read_;
  std::array<pollfd, 3> waits{{{outgoing.empty() ? -1 : process_.input.get(), POLLOUT, 0},
                               {process_.output.get(), POLLIN, 0},
                               {watches_errors ? process_.errors.get() : -1, POLLIN, 0}}};
  poll(waits.data(), waits.size(), kPollMilliseconds);
  if (waits[0].revents != 0) {
    const ssize_t written = lend_to_pipe(process_.input.get(), outgoing);
    if (written >= 0 || errno == EPIPE)
      outgoing = outgoing.subspan(written >= 0 ? written : outgoing.size());
  }
  const std::span<uint8_t> room = incoming_.room();
  const ssize_t count =
      waits[1].revents != 0 ? read(process_.output.get(), room.data(), room.size()) : -1;
  if (count == 0) process_.output.close();
  const bool any = count > 0;
  if (any) incoming_.add(count);
  return any;
}

std::optional<wire::BorrowedBytes> Worker::next_frame(wire::BorrowedBytes& shared, size_t longest) {
  if (!shared.empty()) return wire::take_frame(shared);
  std::optional<wire::BorrowedBytes> frame = incoming_.next(longest);
  // It only woke the harness, which may have found the replies before it came.
  while (shared_ && frame && frame->empty()) frame = incoming_.next(longest);
  return frame;
}

std::optional<Death> Worker::exchange(std::span<const uint8_t> outgoing, double seconds,
                                      size_t longest_frame, const Receiver& receive) {
  auto since = Clock::now();
  std::optional<std::string> ending;
  try {
    for (;;) {
      if (!is_ending_ || is_out_of_grace(since)) throw_if_interrupted();
      const bool any = pump(outgoing);
      wire::BorrowedBytes shared;
      if (shared_bytes_read_) {
        shared = shared_->replies.after(*shared_bytes_read_);
        *shared_bytes_read_ += shared.size();
      }
      read_printed_output();
      while (const auto frame = next_frame(shared, longest_frame)) {
        const std::optional<double> next = receive(*frame);
        if (!next) return std::nullopt;
        seconds = *next;
        since = Clock::now();
      }
      // The pipes are read once more after the end is seen, for the worker's last output.
      if (ending && !any) return Death{false, "the worker " + *ending};
      if (process_.output.get() < 0) {
        ending = process_.ending(2s).value_or("closed its connection");
      } else if (!any) {
        ending = process_.ending();
      }
      if (!ending && seconds_since(since) > seconds) {
        return Death{true, fmt::format("the worker gave no answer within {:g} s", seconds)};
      }
    }
  } catch (const wire::Malformed& error) {
    return Death{false, error.what()};
  }
}

std::vector<Worker::Response> Worker::run(const wire::Bytes& frames, size_t count,
                                          size_t staged_bytes, double patience) {
  const double seconds = patience * timeouts_.call_seconds;
  std::vector<Response> responses;
  responses.reserve(count);
  size_t announcements = 0;
  usable_ = false;
  // A stacked result may come back as four copies.
  const size_t longest = 4 * staged_bytes + kReplyAllowance;
  if (shared_ && shared_->requests.append(frames, 0)) {
    shared_->replies.clear();
    shared_bytes_read_ = 0;
  }
  const auto death = exchange(
      shared_bytes_read_ ? wire::BorrowedBytes(wire::kEmptyFrame) : frames, seconds, longest,
      [&](std::span<const uint8_t> frame) -> std::optional<double> {
        wire::Reply reply = received_reply(frame);
        if (reply.stage != wire::Reply::Stage::done && ++announcements > kMostAnnouncements)
          throw wire::Malformed();
        if (reply.stage == wire::Reply::Stage::compiling) return timeouts_.compile_seconds;
        if (reply.stage == wire::Reply::Stage::running) return seconds;
        if (reply.number != answered_++) throw wire::Malformed();
        announcements = 0;
        redact(reply.message, reply.implementation);
        responses.push_back({std::move(reply), std::nullopt, printed_.take()});
        if (responses.size() == count || responses.back().reply.is_last) return std::nullopt;
        return seconds;
      });
  shared_bytes_read_.reset();
  if (death) responses.push_back({{}, death, printed_.take()});
  usable_ = !death && !responses.back().reply.is_last;
  return responses;
}

}  // namespace opconform
