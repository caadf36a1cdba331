#include <malloc.h>
#include <sched.h>

#include <csignal>

#include "harness/cli/command_line.hpp"
#include "harness/device/orphans.hpp"
#include "text/plain_text.hpp"

namespace {

int report_error(const std::exception& error, opconform::ExitCode code) {
  std::fputs((opconform::printable(error.what()) + "\n").c_str(), stderr);
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  // Tensors come and go by the megabyte, and fresh pages cost more than computing them does.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  // A worker that dies must not take the harness with it.
  std::signal(SIGPIPE, SIG_IGN);
  // A limit on file size then gives an error, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  // A reply then wakes the harness without stopping the worker that is about to send the next.
  const sched_param no_priority{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &no_priority);
  const opconform::OrphanReaper reaper;
  try {
    return opconform::run_command_line(argc, argv);
  } catch (const opconform::InputError& error) {
    return report_error(error, opconform::kBadInput);
  } catch (const std::filesystem::filesystem_error& error) {
    return report_error(error, opconform::kBadInput);
  } catch (const std::system_error& error) {
    // As in `opconform list cases | head`.
    return error.code() == std::errc::broken_pipe ? opconform::kNoVerdict
                                                  : report_error(error, opconform::kNoVerdict);
  } catch (const std::bad_alloc&) {
    return report_error(std::runtime_error("out of memory"), opconform::kNoVerdict);
  } catch (const std::exception& error) {
    return report_error(error, opconform::kNoVerdict);
  }
}
