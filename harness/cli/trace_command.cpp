#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "harness/cli/commands.hpp"
#include "harness/cli/python_tool.hpp"
#include "text/input_error.hpp"

namespace opconform {
namespace {

/// The tracer's own exit codes, which a script that ends the process is unlikely to give.
constexpr int kWorkloadWritten = 100;
constexpr int kTraceRefused = 102;

struct TraceArguments {
  std::string python = interpreter("");
  std::string out;
  std::string name;
  std::string source;
  std::vector<std::string> script_arguments;
  std::vector<std::string> extents;
  bool with_data = false;

  void declare(OptionSet& options) {
    options.positional("SCRIPT.py|MODEL.onnx",
                       "An ONNX model, or a PyTorch script and then its arguments", source);
    script_arguments = options.script_arguments();
    options.text("--out", "W.json", "The workload to write", out);
    options.text("--python", "EXE", "An interpreter that has torch, or onnx (python3)", python);
    options.text("--name", "NAME", "What reports call the workload (the name of its file)", name);
    options.flag("--with-data", "Keep real tensors too, in W.data.safetensors", with_data);
    options.each("--dim", "NAME=N", "An extent that an ONNX model leaves open",
                 [this](const std::string& extent) { extents.push_back(extent); });
  }
};

ExitCode trace(const TraceArguments& arguments, const Installation& installation) {
  if (arguments.out.empty())
    throw InputError("--out is required. It goes before a script, which gets all that follows it");
  std::vector<std::string> command{"--source=" + arguments.source, "--out=" + arguments.out,
                                   "--name=" + arguments.name};
  if (arguments.with_data) command.emplace_back("--with-data");
  for (const std::string& extent : arguments.extents) command.push_back("--dim=" + extent);
  command.emplace_back("--");
  std::ranges::copy(arguments.script_arguments, std::back_inserter(command));
  const int status =
      run_python_tool(installation, arguments.python, "tracing.command", std::move(command));
  if (WIFEXITED(status) && WEXITSTATUS(status) == kWorkloadWritten) return kConforms;
  if (WIFEXITED(status) && WEXITSTATUS(status) == kTraceRefused) return kBadInput;
  throw InputError(fmt::format(
      "{} {} while tracing {}. No workload was written.", arguments.python,
      WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                        : fmt::format("was killed by SIG{}", sigabbrev_np(WTERMSIG(status))),
      arguments.source));
}

}  // namespace

Command trace_command() {
  return make_command("trace",
                      "Record the calls of a PyTorch script or an ONNX model as a workload", trace);
}

}  // namespace opconform
