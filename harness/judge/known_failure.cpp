#include "harness/judge/known_failure.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>

#include "harness/judge/patterns.hpp"
#include "harness/spec/names.hpp"
#include "reports/gates.hpp"
#include "text/digest.hpp"
#include "text/glob.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

const std::vector<std::string> kPatternKeys{"op",   "device",         "dtype",   "direction",
                                            "mode", "implementation", "library", "instruction_set",
                                            "case", "message"};

bool has_passed(const JsonNode& date) {
  const std::string text = date.text();
  std::tm parsed{};
  const char* end = strptime(text.c_str(), "%Y-%m-%d", &parsed);
  timegm(&parsed);
  if (end == nullptr || fmt::format("{:%Y-%m-%d}", parsed) != text)
    date.fail("expected a date such as 2030-01-31");
  return text < fmt::format("{:%Y-%m-%d}", fmt::gmtime(std::time(nullptr)));
}

Interval read_interval(const JsonNode& node) {
  if (!node.is_array()) return {node.number(), node.number()};
  const std::vector<Literal> ends = node.numbers();
  if (ends.size() != 2 || !(ends[0] <= ends[1])) node.fail("expected [lowest, highest]");
  return {ends[0], ends[1]};
}

/// A list of two numbers is one interval. Any other list holds several values and intervals.
bool is_one_interval(const JsonNode& node) {
  if (!node.is_array()) return true;
  const std::vector<JsonNode> items = node.items();
  return items.size() == 2 && std::ranges::none_of(items, [](const JsonNode& item) {
           return item.is_array() || std::isnan(item.number());
         });
}

double read_ceiling_on_share(const JsonNode& node) {
  if (!(node.number() > 0 && node.number() <= 1)) node.fail("expected a share above 0, up to 1");
  return static_cast<double>(node.number());
}

std::string read_address(const JsonNode& node) {
  std::string address = node.text();
  const bool is_on_the_web =
      matches_glob("https://?*", address) || matches_glob("http://?*", address);
  if (!is_on_the_web || address.find(' ') != std::string::npos || single_line(address) != address)
    node.fail("expected the address of a page, such as https://example.com/guide.html");
  return address;
}

}  // namespace

KnownFailure::KnownFailure(const JsonNode& node, const Catalogue& catalogue,
                           KnownFailureReport place)
    : report_(std::move(place)), digest_(opconform::digest(node.canonical())) {
  std::vector<std::string> keys = kPatternKeys;
  keys.insert(keys.end(), {"kind", "reason", "documented", "where", "expires", "max_error",
                           "max_share", "max_elements"});
  keys.insert(keys.end(), kCallFilterKeys.begin(), kCallFilterKeys.end());
  node.allow_keys(keys);
  patterns_ = read_patterns(node, kPatternKeys, catalogue);
  for (const JsonNode& kind : node.at("kind").one_or_more())
    kinds_.push_back(
        static_cast<Kind>(kind.choice("kind", {kKindNames.begin(), kKindNames.end()})));
  report_.op = fmt::format("{}", fmt::join(patterns_.at("op"), ", "));

  report_.reason = node.at("reason").text();
  if (split(reason(), ' ').empty()) node.at("reason").fail("say why this failure is accepted");
  if (const auto page = node.find("documented")) report_.documented = read_address(*page);
  std::vector<const Spec*> ops;
  for (const Spec& spec : catalogue.specs()) {
    if (concerns_op(spec)) ops.push_back(&spec);
  }
  if (const auto where = node.find("where")) read_where(*where, ops);
  calls_ = read_call_filter(node, ops);
  if (const auto error = node.find("max_error")) ceiling_ = ErrorCeiling(*error);
  if (const auto share = node.find("max_share")) max_share_ = read_ceiling_on_share(*share);
  if (const auto elements = node.find("max_elements")) {
    max_elements_ = elements->integer();
    if (max_elements_ < 1) elements->fail("expected a whole number, 1 or more");
  }
  is_draft_ = matches_glob("*([[:space:]])[Tt][Oo][Dd][Oo]?([![:alpha:]]*)", reason());
  if (const auto expires = node.find("expires")) expired_ = has_passed(*expires);
}

void KnownFailure::read_where(const JsonNode& node, const std::vector<const Spec*>& ops) {
  for (const auto& [input, values] : node.members()) {
    for (const Spec* spec : ops) spec->require_input(input, values);
    for (const JsonNode& item :
         is_one_interval(values) ? std::vector{values} : values.one_or_more())
      where_[input].push_back(read_interval(item));
  }
}

bool KnownFailure::allows(const std::string& key, const std::vector<std::string>& values) const {
  return std::ranges::any_of(
             values,
             [&](const std::string& value) { return opconform::allows(patterns_, key, value); }) ||
         !patterns_.contains(key);
}

bool KnownFailure::concerns_op(const Spec& spec) const {
  // An entry for all ops was not written with graphs in mind.
  if (spec.all_graphs != nullptr) return std::ranges::count(patterns_.at("op"), spec.name) != 0;
  return allows("op", {spec.name});
}

bool KnownFailure::concerns_cell(const DeviceIdentity& device, const Subject& subject,
                                 Mode mode) const {
  return (report_.device.empty() || report_.device == device.name) && concerns_op(*subject.spec) &&
         allows("device", {device.name, device.plugin_name}) &&
         allows("dtype", {std::string(name_of(subject.dtype))}) &&
         allows("direction", {name_of(subject.direction)}) && allows("mode", {name_of(mode)}) &&
         allows("library", split(device.libraries, ' ')) &&
         allows("instruction_set", {device.instruction_set});
}

bool KnownFailure::concerns_call(const Case& test, size_t call,
                                 const std::string& implementation) const {
  return !expired_ && !is_draft_ && allows("case", {test.id}) &&
         allows("implementation", {implementation}) &&
         (calls_.is_empty() || calls_.allows(CallTraits(test, test.calls[call])));
}

bool KnownFailure::allows_message(const Discrepancy& discrepancy,
                                  const DecodedCall& decoded) const {
  return !patterns_.contains("message") || allows("message", {describe(discrepancy, decoded)});
}

std::string KnownFailure::explanation() const {
  if (report_.documented.empty()) return reason();
  return fmt::format("{} (documented at {})", reason(), report_.documented);
}

std::string KnownFailure::place() const {
  return fmt::format("{}: /entries/{}", report_.file, report_.entry);
}

KnownFailures read_known_failures(const std::filesystem::path& file, const Catalogue& catalogue,
                                  const std::string& owner) {
  KnownFailures entries;
  for (const JsonNode& node : read_entries(JsonNode::read(file), "opconform-known")) {
    KnownFailureReport place{.file = file.filename(), .entry = std::ssize(entries)};
    place.device = owner;
    entries.emplace_back(node, catalogue, std::move(place));
  }
  return entries;
}

KnownFailures read_recorded_failures(const std::filesystem::path& file,
                                     const Catalogue& catalogue) {
  KnownFailures entries;
  std::error_code absent;
  if (std::filesystem::file_size(file, absent) == 0 || absent) return entries;
  for (const JsonNode& node : read_entries(JsonNode::read(file), "opconform-known")) {
    try {
      entries.emplace_back(node, catalogue, KnownFailureReport{});
    } catch (const InputError&) {
      // It may be about an op whose spec this run does not load.
    }
  }
  return entries;
}

}  // namespace opconform
