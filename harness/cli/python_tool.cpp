#include "harness/cli/python_tool.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "text/input_error.hpp"

namespace opconform {

int run_python_tool(const Installation& installation, const std::string& python,
                    const std::string& module, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {python, installation.python_tool(), module});
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (std::string& word : arguments) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ))
    throw InputError(fmt::format("--python: cannot run {}: {}", python, std::strerror(error)));
  const auto handler = std::signal(SIGINT, SIG_IGN);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  std::signal(SIGINT, handler);
  return status;
}

}  // namespace opconform
