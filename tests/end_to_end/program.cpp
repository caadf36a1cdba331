#include "end_to_end/program.hpp"

#include <sys/wait.h>

const std::string Program::kProgram = "'" BUILD_DIR "/bin/opconform'";

int Program::shell(const std::string& command) {
  const int status =
      std::system(("cd '" + folder.path() + "' && (" + command + ") >.output 2>&1").c_str());
  output = folder.read(".output");
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int Program::opconform(std::string arguments) {
  if (arguments.starts_with("run ")) arguments.insert(4, "--journal all ");
  return shell(kProgram + " " + arguments);
}

std::string Program::plugin_argument(const std::string& plugin) {
  std::string path = PLUGIN_DIR "/" + plugin;
  return "--device '" +
         path.insert(path.size() - plugin.size() + std::min(plugin.find(':'), plugin.size()),
                     ".so") +
         "'";
}

int Program::run(const std::string& plugin, const std::string& arguments) {
  return opconform("run " + plugin_argument(plugin) + " " + arguments);
}

std::vector<Json> Program::cases() const {
  std::vector<Json> records;
  std::istringstream lines(folder.read("opconform-report/cases.jsonl"));
  for (std::string line; std::getline(lines, line);) records.push_back(Json::parse(line));
  return records;
}

Words Program::outcomes() const {
  Words words;
  for (const Json& record : cases())
    words.push_back(record.value("verdict", "") +
                    (record.contains("kind") ? " " + record.value("kind", "") : ""));
  return words;
}

std::set<std::string> Program::verdicts() const {
  std::set<std::string> all;
  for (const Json& record : cases())
    all.insert(Json{record["device"], record["mode"], record["id"], record["verdict"]}.dump());
  return all;
}

std::string Program::atan_cases(const std::vector<int>& lengths) {
  std::string arguments = "--mode eager";
  for (const int length : lengths)
    arguments += " --case atan/float32/forward/x=" + std::to_string(length);
  return arguments;
}

bool Program::is_built(const std::string& device) {
  return std::filesystem::exists(BUILD_DIR "/lib/opconform/devices/" + device + ".so");
}
