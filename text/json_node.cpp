#include "text/json_node.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "text/files.hpp"
#include "text/json_check.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {

using Json = nlohmann::ordered_json;

struct JsonNode::Document {
  std::string source;
  Json root;
};

namespace {

/// For JSON that is not a file: an option's value, or part of a case id.
constexpr size_t kLargestTextMebibytes = 16;

Json checked_json(const std::string& text, const std::string& source, size_t most_mebibytes) {
  check_json(text, source, most_mebibytes);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

}  // namespace

JsonNode JsonNode::read(const std::filesystem::path& file, size_t most_mebibytes) {
  const std::string source = single_line(file.string());
  const auto document = std::make_shared<Document>(
      Document{source, checked_json(read_file(file, most_mebibytes), source, most_mebibytes)});
  return {document, &document->root, ""};
}

JsonNode JsonNode::parse(const std::string& text, std::string source) {
  return parse(text, std::move(source), kLargestTextMebibytes);
}

JsonNode JsonNode::parse(const std::string& text, std::string source, size_t most_mebibytes) {
  Json root = checked_json(text, source, most_mebibytes);
  const auto document = std::make_shared<Document>(Document{std::move(source), std::move(root)});
  return {document, &document->root, ""};
}

void JsonNode::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: {}{}", document_->source,
                               pointer_.empty() ? "" : excerpt(pointer_) + ": ", cause));
}

void JsonNode::expect(bool holds, std::string_view what) const {
  if (!holds)
    fail(fmt::format("expected {}, found {}", what,
                     value_->is_structured() ? std::string("an ") + value_->type_name()
                                             : excerpt(value_->dump())));
}

bool JsonNode::is_null() const { return value_->is_null(); }
bool JsonNode::is_text() const { return value_->is_string(); }
bool JsonNode::is_number() const { return value_->is_number(); }
bool JsonNode::is_array() const { return value_->is_array(); }
bool JsonNode::is_object() const { return value_->is_object(); }

bool JsonNode::flag() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

int64_t JsonNode::integer() const {
  expect(is_number(), "an integer");
  const Literal value = number();
  expect(value == std::trunc(value) && value >= -0x1p63L && value < 0x1p63L, "an integer");
  return static_cast<int64_t>(value);
}

Literal JsonNode::number() const {
  if (is_number()) return value_->get<Literal>();
  const double special = is_text() ? parse_number<double>(text()).value_or(0) : 0;
  expect(!std::isfinite(special), R"(a number, "nan", "inf" or "-inf")");
  return special;
}

std::string JsonNode::text() const {
  expect(is_text(), "a string");
  return value_->get<std::string>();
}

std::string JsonNode::canonical() const { return value_->dump(); }

size_t JsonNode::choice(std::string_view what, const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) fail(unknown_name(what, text(), names));
  return found - names.begin();
}

std::vector<JsonNode> JsonNode::items() const {
  expect(is_array(), "an array");
  std::vector<JsonNode> items;
  for (const Json& item : *value_)
    items.push_back({document_, &item, fmt::format("{}/{}", pointer_, items.size())});
  return items;
}

std::vector<JsonNode> JsonNode::one_or_more() const {
  if (!is_array()) return {*this};
  if (value_->empty()) fail("the list is empty");
  return items();
}

std::vector<int64_t> JsonNode::integers() const {
  std::vector<int64_t> values;
  for (const JsonNode& item : items()) values.push_back(item.integer());
  return values;
}

std::vector<Literal> JsonNode::numbers() const {
  std::vector<Literal> values;
  for (const JsonNode& item : items()) values.push_back(item.number());
  return values;
}

std::vector<std::pair<std::string, JsonNode>> JsonNode::members() const {
  expect(is_object(), "an object");
  std::vector<std::pair<std::string, JsonNode>> members;
  for (const auto& member : value_->items()) {
    members.emplace_back(
        member.key(), JsonNode(document_, &member.value(), pointer_ + pointer_step(member.key())));
  }
  return members;
}

std::optional<JsonNode> JsonNode::find(const std::string& key) const {
  expect(is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return JsonNode(document_, &*found, pointer_ + pointer_step(key));
}

JsonNode JsonNode::at(const std::string& key) const {
  if (auto found = find(key)) return *found;
  JsonNode(document_, value_, pointer_ + pointer_step(key)).fail("missing, but required");
}

std::vector<JsonNode> JsonNode::items_of(const std::string& key) const {
  const auto found = find(key);
  return found ? found->items() : std::vector<JsonNode>{};
}

bool JsonNode::flag_of(const std::string& key) const {
  const auto found = find(key);
  return found && found->flag();
}

void JsonNode::allow_keys(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::find(keys, key) == keys.end()) value.fail(unknown_name("key", key, keys));
  }
}

void JsonNode::allow_version(int64_t newest) const {
  const auto version = find("version");
  if (version && (version->integer() < 1 || version->integer() > newest)) {
    version->fail(
        fmt::format("this opconform reads versions up to {}, not {}", newest, version->integer()));
  }
}

}  // namespace opconform
