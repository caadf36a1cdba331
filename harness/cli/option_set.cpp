#include "harness/cli/option_set.hpp"

#include <CLI/CLI.hpp>

namespace opconform {

void OptionSet::one(const char* name, const char* value, const char* help, const Take& take) {
  app_.add_option_function<std::string>(name, take, help)
      ->type_name(value)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void OptionSet::each(const char* name, const char* value, const char* help, const Take& take) {
  app_.add_option_function<Words>(
          name, [take](const Words& words) { std::ranges::for_each(words, take); }, help)
      ->type_name(value)
      ->allow_extra_args(false);
}

void OptionSet::several(const char* name, const char* value, const char* help, Words& words) {
  app_.add_option(name, words, help)->type_name(value);
}

void OptionSet::text(const char* name, const char* value, const char* help, std::string& text) {
  app_.add_option(name, text, help)->type_name(value);
}

void OptionSet::flag(const char* name, const char* help, bool& is_set) {
  app_.add_flag(name, is_set, help);
}

void OptionSet::count(const char* name, const char* help, size_t& number, int least, int most) {
  app_.add_option(name, number, help)
      ->type_name("N")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->check(CLI::Range(least, most).description(""));
}

void OptionSet::folder(const char* name, const char* help, std::filesystem::path& path) {
  one(name, "DIR", help, [&path](const std::string& text) { path = text; });
}

void OptionSet::require(const char* name) { app_.get_option(name)->required(); }

void OptionSet::positional(const char* name, const char* help, std::string& word,
                           const Words& choices) {
  CLI::Option* option = app_.add_option(name, word, help)->required();
  if (!choices.empty()) option->check(CLI::IsMember(choices));
}

void OptionSet::paths(const char* name, const char* help, std::vector<std::filesystem::path>& paths,
                      int exactly) {
  each(name, "", help, [&paths](const std::string& path) { paths.emplace_back(path); });
  CLI::Option* option = app_.get_option(name)->allow_extra_args()->required();
  if (exactly > 0) option->expected(exactly)->allow_extra_args(false);
}

void OptionSet::after_parsing(std::function<void()> action) {
  app_.final_callback(std::move(action));
}

}  // namespace opconform
