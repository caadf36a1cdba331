#include "harness/device/installation.hpp"

#include <cstdlib>

#include "text/strings.hpp"

namespace opconform {

namespace fs = std::filesystem;

Installation Installation::of_this_program() {
  const fs::path program = fs::canonical("/proc/self/exe");
  const fs::path prefix = program.parent_path().parent_path();
  return {program, prefix / OPCONFORM_WORKER_DIR / "opconform-worker",
          prefix / OPCONFORM_DEVICE_DIR, prefix / OPCONFORM_DATA_DIR};
}

std::string Installation::command() const {
  for (const std::string& folder : search_path("PATH")) {
    std::error_code missing;
    const bool is_this = fs::equivalent(fs::path(folder) / program.filename(), program, missing);
    if (!missing) return is_this ? program.filename() : program;
  }
  return program;
}

std::string interpreter(const std::string& chosen) {
  const char* own = std::getenv("OPCONFORM_PYTHON");
  return !chosen.empty() ? chosen : own != nullptr && *own != '\0' ? own : "python3";
}

std::vector<std::string> search_path(const char* variable) {
  const char* value = std::getenv(variable);
  return split(value == nullptr ? "" : value, ':');
}

}  // namespace opconform
