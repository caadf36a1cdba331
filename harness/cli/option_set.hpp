#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace opconform {

/// Declares the options of one command. It keeps CLI11, which is slow to compile, to one file.
/// What an option fills in must outlive the parsing.
class OptionSet {
 public:
  using Take = std::function<void(const std::string&)>;
  using Words = std::vector<std::string>;

  OptionSet(CLI::App& app, Words script_arguments)
      : app_(app), script_arguments_(std::move(script_arguments)) {}

  /// An option with one value. If it is repeated, the last value counts.
  void one(const char* name, const char* value, const char* help, const Take& take);
  /// An option that may be repeated. Every value counts.
  void each(const char* name, const char* value, const char* help, const Take& take);
  /// A repeatable option that also takes several words in a row.
  void several(const char* name, const char* value, const char* help, Words& words);
  /// An option that may be given only once.
  void text(const char* name, const char* value, const char* help, std::string& text);
  void flag(const char* name, const char* help, bool& is_set);
  void count(const char* name, const char* help, size_t& number, int least, int most);
  void folder(const char* name, const char* help, std::filesystem::path& path);
  /// Makes an option that has already been declared required.
  void require(const char* name);

  /// A required argument. With `choices`, it must be one of them.
  void positional(const char* name, const char* help, std::string& word, const Words& choices = {});
  /// What follows a script on the command line. It is not parsed.
  [[nodiscard]] const Words& script_arguments() const { return script_arguments_; }
  /// Required arguments: `exactly` that many, or with 0 any number.
  void paths(const char* name, const char* help, std::vector<std::filesystem::path>& paths,
             int exactly = 0);

  /// Runs once all the command's options have been taken.
  void after_parsing(std::function<void()> action);

 private:
  CLI::App& app_;
  Words script_arguments_;
};

}  // namespace opconform
