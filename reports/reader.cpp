#include "reports/reader.hpp"

#include <algorithm>
#include <cmath>

#include "reports/fields.hpp"

namespace opconform {
namespace {

/// Far above any real count, and low enough that sums of them cannot overflow.
constexpr int64_t kLargestCount = int64_t{1} << 40;

void read(const JsonNode& node, std::string& text) { text = node.text(); }
void read(const JsonNode& node, bool& flag) { flag = node.flag(); }
void read(const JsonNode& node, double& real) { real = static_cast<double>(node.number()); }
void read(const JsonNode& node, int64_t& count) {
  count = node.integer();
  if (count < 0 || count > kLargestCount) node.fail("this is not a possible count");
}

void read(const JsonNode& node, uint64_t& seed) {
  const Literal number = node.number();
  if (!(number >= 0 && number < 0x1p64L)) node.fail("expected a whole number");
  seed = static_cast<uint64_t>(number);
}

bool is_exponent(Literal number) { return std::abs(number) < 2000; }

void read(const JsonNode& node, int& exponent) {
  if (!is_exponent(node.integer())) node.fail("this is not a possible exponent");
  exponent = static_cast<int>(node.integer());
}

void read(const JsonNode& node, ErrorBin& bin) {
  const std::vector<Literal> numbers = node.numbers();
  if (numbers.size() != 4 || !is_exponent(numbers[0]) || !is_exponent(numbers[1]))
    node.fail("expected [from, to, error, bound]");
  bin = {static_cast<int>(numbers[0]), static_cast<int>(numbers[1]),
         static_cast<double>(numbers[2]), static_cast<double>(numbers[3])};
}

void read(const JsonNode& node, Verdict& verdict) {
  verdict =
      static_cast<Verdict>(node.choice("verdict", {kVerdictNames.begin(), kVerdictNames.end()}));
}

void read(const JsonNode& node, Harm& harm) {
  harm = static_cast<Harm>(node.choice("harm", {kHarmNames.begin(), kHarmNames.end()}));
}

void read(const JsonNode& node, Kind& kind) {
  kind = static_cast<Kind>(node.choice("kind", {kKindNames.begin(), kKindNames.end()}));
}

/// Null counts as absent.
std::optional<JsonNode> given(const JsonNode& node, std::string_view key) {
  std::optional<JsonNode> found = node.find(std::string(key));
  return found && !found->is_null() ? found : std::nullopt;
}

void read(const JsonNode& node, Counts& counts) {
  for (size_t i = 0; i < kVerdictNames.size(); ++i) {
    if (const auto count = given(node, kVerdictNames[i]))
      read(*count, counts[static_cast<Verdict>(i)]);
  }
}

void read(const JsonNode& node, std::optional<Shards>& shards);
void read(const JsonNode& node, Binades& binades);
/// A container, or a struct with a list of fields.
template <class Value>
void read(const JsonNode& node, Value& value);

template <class Value>
void read_if_given(const JsonNode& node, std::string_view key, Value& value) {
  if (const auto found = given(node, key)) read(*found, value);
}

template <class Value>
void read_required(const JsonNode& node, std::string_view key, Value& value) {
  read(node.at(std::string(key)), value);
}

/// The list of fields.hpp that reads each field of `value` from `node`.
template <class Value>
struct FieldReader {
  const JsonNode& node;
  Value& value;

  void field(std::string_view key, auto member, const auto&... /*as*/) const {
    read_if_given(node, key, value.*member);
  }
  void required(std::string_view key, auto member, const auto&... /*as*/) const {
    read_required(node, key, value.*member);
  }
  void derived(std::string_view /*key*/, const auto& /*as*/) const {}

  void object(std::string_view key, bool /*is_given*/, const auto& fill) const {
    if (const auto nested = given(node, key)) fill(FieldReader{*nested, value});
  }

  template <class Member, class Owner>
  [[nodiscard]] FieldReader<Member> of(Member Owner::*member) const {
    return {node, value.*member};
  }
};

template <class Value>
void read(const JsonNode& node, Value& value) {
  if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& [key, member] : node.members()) read(member, value[key]);
  } else if constexpr (std::ranges::range<Value>) {
    for (const JsonNode& stored : node.items()) {
      typename Value::value_type item{};
      read(stored, item);
      if constexpr (requires { typename Value::key_type; }) {
        value.insert(std::move(item));
      } else {
        value.push_back(std::move(item));
      }
    }
  } else {
    list_fields(value, FieldReader<Value>{node, value});
  }
}

void read(const JsonNode& node, std::optional<Shards>& shards) {
  Shards& part = shards.emplace();
  read(node, part);
  if (part.count > kMostShards || part.indices.empty() || *part.indices.rbegin() >= part.count)
    node.fail("expected a count of at most 10000, and indices below it");
}

void read(const JsonNode& node, Binades& binades) {
  for (const JsonNode& stored : node.items()) {
    SignedBinade binade;
    read(stored, binade);
    binades[{binade.is_negative, binade.worst.from}] = static_cast<const Binade&>(binade);
  }
}

template <class AnyReport>
AnyReport read_document(const JsonNode& root, const std::string& format) {
  static_cast<void>(root.at("format").choice("format", {format}));
  root.allow_version(kReportVersion);
  AnyReport report;
  read(root, report);
  return report;
}

/// Verdicts are derived from the catalogue, the devices and the cells. A report that has lost some
/// of them could seem to conform.
void check_consistency(const JsonNode& root, const Report& report) {
  if (report.catalogue.empty()) root.at("catalogue").fail("the list is empty");
  std::set<CellKey> cells;
  for (const Cell& cell : report.cells) {
    if (std::ranges::count(report.devices, cell.device, &DeviceReport::name) != 1)
      root.at("devices").fail("expected one device named \"" + cell.device + "\"");
    if (!cells.insert(cell).second) root.at("cells").fail(cell.text() + " is listed twice");
  }
  for (const Finding& finding : report.findings) {
    if (!cells.contains(finding))
      root.at("cells").fail("a finding's cell is absent: " + finding.text());
  }
}

/// A cell that was stored without "coverage" does not say how many known cases verified nothing.
/// The kinds of its findings do.
void infer_unverified_known_cases(const std::vector<JsonNode>& stored_cells, Report& report) {
  const std::set<Kind> without_values{Kind::crash, Kind::timeout,      Kind::shape,
                                      Kind::dtype, Kind::device_error, Kind::unwritten};
  std::map<CellKey, int64_t> unverified;
  for (const Finding& finding : report.findings) {
    if (finding.verdict == Verdict::known && without_values.contains(finding.kind))
      unverified[finding] += finding.cases;
  }
  for (size_t i = 0; i < report.cells.size(); ++i) {
    Cell& cell = report.cells[i];
    if (!given(stored_cells[i], "coverage"))
      cell.coverage.known_unverified = std::min(unverified[cell], cell.counts[Verdict::known]);
  }
}

}  // namespace

Report read_report(const JsonNode& root) {
  auto report = read_document<Report>(root, "opconform-report");
  check_consistency(root, report);
  infer_unverified_known_cases(root.at("cells").items(), report);
  return report;
}

Report read_report(const std::filesystem::path& file) {
  return read_report(JsonNode::read(file, kLargestReportMebibytes));
}

SweepReport read_sweep_report(const JsonNode& root) {
  return read_document<SweepReport>(root, "opconform-sweep");
}

}  // namespace opconform
