#include "text/files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>

#include "text/input_error.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

/// Returns 0, or an errno. Without the sync, a machine that goes down may keep the rename and lose
/// the contents.
int write_draft(const fs::path& draft, const fs::path& original, const std::string& contents) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(draft.c_str(), "we"), std::fclose);
  if (!file) return errno;
  struct stat earlier {};
  if (stat(original.c_str(), &earlier) == 0) fchmod(fileno(file.get()), earlier.st_mode | S_IWUSR);
  const bool is_written =
      std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
      std::fflush(file.get()) == 0 && (fdatasync(fileno(file.get())) == 0 || errno == EINVAL);
  return is_written ? 0 : errno;
}

}  // namespace

std::string read_file(const fs::path& path, size_t most_mebibytes) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", single_line(path.string()), cause));
  };
  if (fs::is_directory(path)) throw refusal("is a folder, not a file");
  if (fs::is_character_file(path) || fs::is_block_file(path))
    throw refusal("is a device, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw refusal(std::strerror(errno));
  const uintmax_t size = fs::is_regular_file(path) ? fs::file_size(path) : 0;
  try {
    std::string contents;
    std::array<char, 1 << 16> block;
    while (std::max<uintmax_t>(size, contents.size()) <= most_mebibytes << 20) {
      if (file.bad()) throw refusal("cannot be read to its end");
      if (!file) return contents;
      if (contents.empty()) contents.reserve(size);
      file.read(block.data(), block.size());
      contents.append(block.data(), file.gcount());
    }
  } catch (const std::bad_alloc&) {
    throw refusal("does not fit in memory");
  }
  throw refusal(fmt::format("is larger than the limit of {} MiB", most_mebibytes));
}

fs::path draft_of(const fs::path& file) {
  return file.parent_path() / ("." + file.filename().string() + ".new");
}

void replace_files(const fs::path& folder, const Files& files) {
  for (const auto& [name, contents] : files) {
    const int cause = write_draft(draft_of(folder / name), folder / name, contents);
    if (cause == 0) continue;
    std::error_code ignored;
    for (const auto& file : files) fs::remove(draft_of(folder / file.first), ignored);
    throw std::system_error(cause, std::generic_category(),
                            "cannot write " + (folder / name).string());
  }
  for (const auto& [name, contents] : files) fs::rename(draft_of(folder / name), folder / name);
}

}  // namespace opconform
