#include "harness/spec/index_reader.hpp"

#include <fmt/format.h>

#include "harness/spec/names.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// In the order of IndexKind, with the keys that each takes beside `kind` and `into`.
const std::vector<std::pair<std::string, std::vector<std::string>>> kIndexKinds{
    {"positions", {"negative", "or"}},
    {"distinct", {"unused"}},
    {"offsets", {"longest"}},
    {"starts", {"longest"}},
    {"ends", {"longest"}},
    {"lengths", {"at_least", "page"}},
    {"block_table", {"lengths", "page", "unused"}}};

int64_t read_integer_within(const JsonNode& node, int64_t lowest, int64_t highest) {
  if (node.integer() < lowest || node.integer() > highest)
    node.fail(fmt::format("expected an integer from {} to {}", lowest, highest));
  return node.integer();
}

ExtentProduct read_product(const JsonNode& node, const Spec& spec) {
  ExtentProduct product;
  for (const JsonNode& factor : node.one_or_more()) {
    if (!factor.is_text()) {
      product.constant *= read_integer_within(factor, 1, kMaxElements / product.constant);
      continue;
    }
    const auto [name, rest] = split_once(factor.text(), '[');
    const auto axis =
        rest.ends_with(']') ? parse_number<int8_t>(rest.substr(0, rest.size() - 1)) : std::nullopt;
    if (!axis) factor.fail(R"(expected an axis of an input, such as "x[0]", or an integer)");
    spec.require_input(name, factor);
    const auto input = std::ranges::find(spec.inputs, name, &InputSpec::name);
    product.axes.push_back({static_cast<size_t>(input - spec.inputs.begin()), *axis});
  }
  return product;
}

std::vector<std::string> integer_attributes(const Spec& spec) {
  std::vector<std::string> names;
  for (const AttributeSpec& attribute : spec.attributes) {
    if (attribute.type == AttributeType::integer) names.push_back(attribute.name);
  }
  return names;
}

void read_target(const JsonNode& into, const Spec& spec, IndexRule& rule) {
  if (!into.is_text() || into.text().find('[') != std::string::npos) {
    rule.into = IndexRule::product;
    rule.extent = read_product(into, spec);
    return;
  }
  std::vector<std::string> names{"axis", "first_axis", "last_axis", "leading_axes"};
  std::ranges::copy(integer_attributes(spec), std::back_inserter(names));
  rule.into = static_cast<IndexRule::Into>(
      std::min<size_t>(into.choice("axis or integer attribute", names), IndexRule::attribute));
  rule.extent_attribute = into.text();
}

IndexKind read_kind(const JsonNode& node) {
  std::vector<std::string> names;
  names.reserve(kIndexKinds.size());
  for (const auto& kind : kIndexKinds) names.push_back(kind.first);
  const auto given = node.find("kind");
  const size_t kind = given ? given->choice("kind of index", names) : 0;
  std::vector<std::string> keys{"kind", "into"};
  std::ranges::copy(kIndexKinds[kind].second, std::back_inserter(keys));
  node.allow_keys(keys);
  return static_cast<IndexKind>(kind);
}

IndexRule read_index_rule(const JsonNode& node, const Spec& spec) {
  IndexRule rule{.kind = read_kind(node)};
  const bool is_structured = rule.kind != IndexKind::positions;
  if (const auto into = is_structured ? node.at("into") : node.find("into")) {
    read_target(*into, spec, rule);
    if (is_structured && rule.into == IndexRule::leading_axes)
      into->fail("only positions can address several axes");
  }
  if (const auto negative = node.find("negative")) rule.negative = negative->flag();
  if (const auto marker = node.find("or")) {
    const std::vector<std::string> names = integer_attributes(spec);
    rule.marker_attribute = names[marker->choice("integer attribute", names)];
  }
  if (const auto unused = node.find("unused"))
    rule.unused = read_integer_within(*unused, INT32_MIN, -1);
  if (const auto longest = node.find("longest")) rule.longest = read_product(*longest, spec);
  if (const auto page = rule.kind == IndexKind::block_table ? node.at("page") : node.find("page"))
    rule.page = read_product(*page, spec);
  return rule;
}

template <class Suits>
size_t read_other_input(const JsonNode& node, const Spec& spec, const char* kind, Suits suits) {
  const size_t input = node.choice("input", names_of(spec.inputs));
  if (!suits(spec.inputs[input])) node.fail(fmt::format("expected {}", kind));
  return input;
}

/// A table follows lengths, and lengths follow groups, so there can be no cycle.
void read_dependencies(const JsonNode& node, const Spec& spec, InputSpec& input) {
  const auto required = [](IndexKind kind) {
    return [kind](const InputSpec& other) { return other.index.kind == kind && !other.optional; };
  };
  if (const auto table = node.find("paged_by")) {
    if (input.role != Role::data || input.variadic) table->fail("only a data input can be a cache");
    input.paged_by = read_other_input(*table, spec, "a block table that is not optional",
                                      required(IndexKind::block_table));
  }
  IndexRule& rule = input.index;
  if (rule.kind == IndexKind::block_table) {
    rule.depends_on =
        read_other_input(node.at("index").at("lengths"), spec, "lengths that are not optional",
                         required(IndexKind::lengths));
  }
  const auto least =
      rule.kind == IndexKind::lengths ? node.at("index").find("at_least") : std::nullopt;
  if (!least) return;
  rule.least = least->is_text() ? 1 : read_integer_within(*least, 0, kMaxElements);
  if (least->is_text()) {
    rule.depends_on =
        read_other_input(*least, spec, "offsets, starts or ends",
                         [](const InputSpec& other) { return other.index.has_groups(); });
  }
}

}  // namespace

void read_index_rules(const std::vector<JsonNode>& inputs, Spec& spec) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto rule = inputs[i].find("index");
    if (!rule) continue;
    InputSpec& input = spec.inputs[i];
    if (input.role != Role::index) rule->fail(R"(only for an input with the role "index")");
    input.index = read_index_rule(*rule, spec);
    if (input.variadic && input.index.kind != IndexKind::positions)
      rule->fail("a variadic input can only hold positions");
  }
  for (size_t i = 0; i < inputs.size(); ++i) read_dependencies(inputs[i], spec, spec.inputs[i]);
}

}  // namespace opconform
