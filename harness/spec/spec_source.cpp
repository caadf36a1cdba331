#include "harness/spec/spec_source.hpp"

#include <algorithm>
#include <set>

#include "harness/spec/names.hpp"
#include "reference/op.hpp"

namespace opconform {
namespace {

constexpr int64_t kSpecVersion = 1;

const std::vector<std::string> kKeys{
    "$schema",    "version", "name",        "family", "summary",      "equals",      "reference",
    "inputs",     "outputs", "attributes",  "ulp",    "whole_range",  "hard_points", "shapes",
    "generators", "cases",   "invalid",     "dtypes", "wide_results", "steps",       "ulp_source",
    "models",     "updates", "no_gradient", "complex"};

/// These describe or test the base itself, and would say nothing of what an extension adds.
const std::set<std::string> kNeverInherited{"summary", "equals",     "cases",  "invalid",
                                            "models",  "generators", "complex"};
const std::set<std::string> kOfTheDefinition{"reference", "steps", "wide_results", "ulp",
                                             "ulp_source"};

std::string read_op_name(const JsonNode& node) {
  std::string name = node.text();
  for (size_t first = 0; first <= name.size();) {
    const size_t end = std::min(name.find('.', first), name.size());
    node.located([&] { return checked_name(name.substr(first, end - first)); });
    first = end + 1;
  }
  return name;
}

}  // namespace

SpecSource::SpecSource(const std::filesystem::path& file,
                       const std::vector<JsonNode>& family_tables)
    : file_(file), root_(JsonNode::read(file)) {
  root_.allow_version(kSpecVersion);
  root_.allow_keys(kKeys);
  name_ = read_op_name(root_.at("name"));
  const auto family = root_.find("family");
  if (!family) return;
  for (const JsonNode& table : family_tables) {
    if (!family_) family_ = table.find(family->text());
  }
  if (!family_) {
    std::vector<std::string> names;
    for (const JsonNode& table : family_tables) {
      for (const auto& member : table.members()) names.push_back(member.first);
    }
    family->fail(unknown_name("family", family->text(), names));
  }
  family_->allow_keys(kKeys);
}

std::string SpecSource::base_name() const {
  const size_t dot = name_.rfind('.');
  return dot == std::string::npos ? "" : name_.substr(0, dot);
}

const SpecSource& SpecSource::defining_spec() const {
  const bool is_defined = find_own("reference") || find_own("steps") || find_op(name_) != nullptr;
  return is_defined || !base_ ? *this : base_->defining_spec();
}

std::optional<JsonNode> SpecSource::find_own(const std::string& key) const {
  auto own = root_.find(key);
  return own || !family_ ? own : family_->find(key);
}

std::optional<JsonNode> SpecSource::find(const std::string& key) const {
  auto own = find_own(key);
  if (own || !base_ || kNeverInherited.contains(key)) return own;
  if (kOfTheDefinition.contains(key) && &defining_spec() == this) return std::nullopt;
  return base_->find(key);
}

JsonNode SpecSource::at(const std::string& key) const {
  const auto found = find(key);
  return found ? *found : root_.at(key);
}

std::vector<JsonNode> SpecSource::items_of(const std::string& key) const {
  const auto found = find(key);
  return found ? found->items() : std::vector<JsonNode>{};
}

std::vector<JsonNode> SpecSource::all_items_of(const std::string& key) const {
  std::vector<JsonNode> items = family_ ? family_->items_of(key) : std::vector<JsonNode>{};
  std::ranges::move(root_.items_of(key), std::back_inserter(items));
  return items;
}

std::vector<JsonNode> SpecSource::named_items_of(const std::string& key) const {
  if (!base_) return items_of(key);
  std::vector<JsonNode> items = base_->named_items_of(key);
  std::vector<std::string> inherited;
  inherited.reserve(items.size());
  for (const JsonNode& item : items) inherited.push_back(item.at("name").text());
  for (const JsonNode& item : root_.items_of(key)) {
    const auto namesake = std::ranges::find(inherited, item.at("name").text());
    if (namesake == inherited.end()) {
      items.push_back(item);
      continue;
    }
    items[namesake - inherited.begin()] = item;
    namesake->clear();  // A second one of this name is added, and then refused.
  }
  return items;
}

}  // namespace opconform
