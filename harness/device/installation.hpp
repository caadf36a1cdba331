#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opconform {

/// Where the program's parts are: relative to itself, in the build tree or installed.
struct Installation {
  std::filesystem::path program;
  std::filesystem::path worker;
  std::filesystem::path devices;
  std::filesystem::path data;

  static Installation of_this_program();

  [[nodiscard]] std::filesystem::path prefix() const { return program.parent_path().parent_path(); }
  [[nodiscard]] std::filesystem::path specs() const { return data / "op_specs"; }
  [[nodiscard]] std::filesystem::path python_worker() const {
    return data / "python" / "worker.py";
  }
  [[nodiscard]] std::filesystem::path python_tool() const { return data / "python" / "tool.py"; }
  [[nodiscard]] std::filesystem::path workloads() const { return data / "workloads"; }
  /// The worker's loop, for Python to load.
  [[nodiscard]] std::filesystem::path worker_library() const {
    return worker.parent_path() / "libopconform-worker.so";
  }
  /// What to type to run this program: its name if PATH leads to it, and else its path.
  [[nodiscard]] std::string command() const;
};

/// `chosen`, or if that is empty, the interpreter that OPCONFORM_PYTHON names, or else python3.
std::string interpreter(const std::string& chosen);

/// The folders in an environment variable such as PATH.
std::vector<std::string> search_path(const char* variable);

}  // namespace opconform
