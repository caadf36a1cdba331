#include "harness/judge/known_failure.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>

#include "harness/input/text.hpp"
#include "harness/judge/patterns.hpp"
#include "harness/spec/names.hpp"
#include "reports/gates.hpp"

namespace opconform {
namespace {

const std::vector<std::string> kPatternKeys{"op",   "device",         "dtype",   "direction",
                                            "mode", "implementation", "library", "instruction_set",
                                            "case"};

bool has_passed(const JsonNode& date) {
  const std::string text = date.text();
  std::tm parsed{};
  const char* end = strptime(text.c_str(), "%Y-%m-%d", &parsed);
  timegm(&parsed);
  if (end == nullptr || fmt::format("{:%Y-%m-%d}", parsed) != text)
    date.fail("expected a date such as 2030-01-31");
  return text < fmt::format("{:%Y-%m-%d}", fmt::gmtime(std::time(nullptr)));
}

std::pair<Literal, Literal> read_interval(const JsonNode& node) {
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

bool lies_in(const std::pair<Literal, Literal>& interval, const Tensor& tensor, int64_t position) {
  const auto [low, high] = interval;
  if (!is_float(tensor.dtype))
    return tensor.integers[position].value >= low && tensor.integers[position].value <= high;
  const double x = tensor.reals[position].value;
  if (std::isnan(low)) return std::isnan(x);
  // A single value is meant as the dtype stores it.
  return low == high ? x == as_stored(static_cast<double>(low), tensor.dtype)
                     : x >= low && x <= high;
}

}  // namespace

KnownFailure::KnownFailure(const JsonNode& node, const Catalogue& catalogue,
                           KnownFailureReport place, const Device* owner)
    : report_(std::move(place)), owner_(owner), canonical_(node.canonical()) {
  std::vector<std::string> keys = kPatternKeys;
  keys.insert(keys.end(), {"kind", "reason", "where", "expires"});
  node.allow_keys(keys);
  patterns_ = read_patterns(node, kPatternKeys, catalogue);
  for (const JsonNode& kind : node.at("kind").one_or_more())
    kinds_.push_back(
        static_cast<Kind>(kind.choice("kind", {kKindNames.begin(), kKindNames.end()})));
  report_.op = fmt::format("{}", fmt::join(patterns_.at("op"), ", "));
  report_.device = owner != nullptr ? owner->name() : "";
  report_.reason = node.at("reason").text();
  if (split(reason(), ' ').empty()) node.at("reason").fail("say why this failure is accepted");
  if (const auto where = node.find("where")) read_where(*where, catalogue);
  if (const auto expires = node.find("expires")) expired_ = has_passed(*expires);
}

void KnownFailure::read_where(const JsonNode& node, const Catalogue& catalogue) {
  for (const auto& [input, values] : node.members()) {
    for (const Spec& spec : catalogue.specs()) {
      if (!concerns_op(spec) || std::ranges::count(spec.inputs, input, &InputSpec::name) != 0)
        continue;
      values.fail(unknown_name("input of " + spec.name, input, names_of(spec.inputs)));
    }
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

bool KnownFailure::concerns_op(const Spec& spec) const { return allows("op", {spec.name}); }

bool KnownFailure::concerns_cell(const Device& device, const Subject& subject, Mode mode) const {
  const wire::Loaded& description = device.description();
  return (owner_ == nullptr || owner_ == &device) && concerns_op(*subject.spec) &&
         allows("device", {device.name(), description.name}) &&
         allows("dtype", {std::string(name_of(subject.dtype))}) &&
         allows("direction", {name_of(subject.direction)}) && allows("mode", {name_of(mode)}) &&
         allows("library", split(description.libraries, ' ')) &&
         allows("instruction_set", {description.instruction_set});
}

bool KnownFailure::concerns_case(const Case& test, const std::string& implementation) const {
  return !expired_ && allows("case", {test.id}) && allows("implementation", {implementation});
}

KnownFailure::Region::Region(const KnownFailure& entry, const Subject& subject,
                             const PreparedCall& call)
    : everywhere_(entry.where_.empty()) {
  if (everywhere_) return;
  const bool forward = subject.direction == Direction::forward;
  const bool is_valid = !call.answer.results.empty();
  int64_t output_count = forward ? total_count(call.answer.results) : 0;
  for (const auto& output : call.stored_outputs) output_count += element_count(output->shape);
  const Influence influence(*subject.spec->op, call.call, output_count);

  // An output is covered if each named input reaches it with a value in one of the intervals.
  Marks outputs(output_count, 1);
  for (const auto& named : entry.where_) {
    const auto inside = [&](const Tensor& tensor, int64_t i) {
      return std::ranges::any_of(
          named.second, [&](const Interval& interval) { return lies_in(interval, tensor, i); });
    };
    Marks reached(output_count);
    bool occurs = false;
    for (size_t input = 0; input < call.call.inputs.size(); ++input) {
      if (!call.call.has(input) || subject.spec->input_at(input).name != named.first) continue;
      for (int64_t i = 0, count = call.call.input(input).count(); i < count && !occurs; ++i)
        occurs = inside(call.call.input(input), i);
      if (is_valid)
        std::ranges::transform(reached, influence.outputs_reached_by(input, inside),
                               reached.begin(), std::bit_or());
    }
    std::ranges::transform(outputs, reached, outputs.begin(), std::bit_and());
    anywhere_ &= occurs;
  }
  for (size_t result = 0; result < call.poison.size(); ++result) {
    if (forward) {
      const auto first = outputs.begin() + flat_position(call.answer.results, {result, 0});
      by_result_.emplace_back(first, first + call.answer.results[result].count());
    } else {
      by_result_.push_back(call.poison[result] ? influence.elements_reaching(result, outputs)
                                               : Marks());
    }
  }
}

bool KnownFailure::Region::contains(const Discrepancy& discrepancy) const {
  if (everywhere_ || !discrepancy.place) return anywhere_;
  const Marks& marks = by_result_[discrepancy.place->result];
  return discrepancy.place->position < std::ssize(marks) && marks[discrepancy.place->position] != 0;
}

KnownFailures read_known_failures(const std::filesystem::path& file, const Catalogue& catalogue,
                                  const Device* owner) {
  KnownFailures entries;
  for (const JsonNode& node : read_entries(JsonNode::read(file), "opconform-known"))
    entries.emplace_back(node, catalogue,
                         KnownFailureReport{.file = file.filename(), .entry = std::ssize(entries)},
                         owner);
  return entries;
}

}  // namespace opconform
