#include "text/json_check.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "text/glob.hpp"
#include "text/input_error.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMaxNesting = 32;
constexpr size_t kValuesPerMebibyte = 1 << 16;
/// Adding a key takes time in proportion to those that an object has already.
constexpr size_t kKeysPerMebibyte = 256;

/// A hint for what JavaScript and Python allow, and JSON does not.
std::string_view likely_slip(const std::string& cause) {
  if (matches_glob("*unexpected '[]}]'*", cause)) return " (is there a comma after the last item?)";
  return matches_glob("*invalid literal*[NI]'*", cause) ? R"( (write "nan" and "inf", in quotes))"
                                                        : "";
}

/// Detects UTF-16 and UTF-32 by a byte-order mark, or by the zeros that wide encodings put beside
/// an ASCII character.
std::optional<std::string_view> wide_encoding(std::string_view text) {
  using namespace std::string_view_literals;
  if (text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      (text.size() > 1 && (text[0] == '\0') != (text[1] == '\0')))
    return "UTF-16";
  return std::nullopt;
}

class StructureCheck : public Json::json_sax_t {
 public:
  StructureCheck(std::string source, size_t most_mebibytes)
      : source_(std::move(source)),
        most_values_(most_mebibytes * kValuesPerMebibyte),
        most_keys_(most_mebibytes * kKeysPerMebibyte) {}

  bool null() override { return finish_value(); }
  bool boolean(bool /*value*/) override { return finish_value(); }
  bool number_integer(int64_t /*value*/) override { return finish_value(); }
  bool number_unsigned(uint64_t /*value*/) override { return finish_value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return finish_value();
  }
  bool string(std::string& /*value*/) override { return finish_value(); }
  bool binary(Json::binary_t& /*value*/) override { return finish_value(); }
  bool start_object(size_t /*size*/) override { return open(); }
  bool start_array(size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& key) override {
    Container& object = open_.back();
    object.key = key;
    if (!object.keys.insert(key).second) fail(pointer() + ": duplicate key");
    if (object.keys.size() > most_keys_)
      fail(fmt::format("an object has more than the limit of {} keys", most_keys_));
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // The library's message starts with a tag in brackets.
    const std::string cause = excerpt(split_once(error.what(), ']').second);
    fail(fmt::format("not valid UTF-8 JSON:{}{}", cause, likely_slip(cause)));
  }

 private:
  struct Container {
    std::set<std::string> keys;
    std::optional<std::string> key;
    size_t finished = 0;
  };

  bool open() {
    if (open_.size() == kMaxNesting) fail(fmt::format("nested more than {} deep", kMaxNesting));
    open_.emplace_back();
    return true;
  }

  bool close() {
    open_.pop_back();
    return finish_value();
  }

  bool finish_value() {
    if (++values_ > most_values_)
      fail(fmt::format("holds more than the limit of {} values", most_values_));
    if (!open_.empty()) ++open_.back().finished;
    return true;
  }

  [[nodiscard]] std::string pointer() const {
    std::string pointer;
    for (const Container& container : open_)
      pointer += pointer_step(container.key.value_or(std::to_string(container.finished)));
    return excerpt(pointer);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(source_ + ": " + cause);
  }

  std::string source_;
  size_t most_values_;
  size_t most_keys_;
  size_t values_ = 0;
  std::vector<Container> open_;
};

}  // namespace

void check_json(const std::string& text, const std::string& source, size_t most_mebibytes) {
  if (const auto encoding = wide_encoding(text))
    throw InputError(fmt::format("{}: is {} text; save it as UTF-8", source, *encoding));
  StructureCheck check(source, most_mebibytes);
  Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
}

std::string pointer_step(const std::string& key) {
  const bool needs_escapes = key.find_first_of("~/") != std::string::npos;
  return needs_escapes ? (Json::json_pointer() / key).to_string() : '/' + key;
}

}  // namespace opconform
