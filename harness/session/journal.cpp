#include "harness/session/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "harness/input/input_error.hpp"

namespace opconform {

Journal::Journal(const std::filesystem::path& folder) : path_(folder / "cases.jsonl") {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw InputError(
        fmt::format("cannot create the folder {}: {}", folder.string(), error.message()));
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file_.get() >= 0 && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(fmt::format("another run is writing to {}; choose another folder with --out",
                                 folder.string()));
  }
  if (file_.get() < 0 || ftruncate(file_.get(), 0) != 0)
    throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

void Journal::append(std::string_view lines) {
  while (!lines.empty()) {
    const ssize_t written = write(file_.get(), lines.data(), lines.size());
    if (written < 0)
      throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
    lines.remove_prefix(written);
  }
}

}  // namespace opconform
