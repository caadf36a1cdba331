#include "reports/reader.hpp"

#include <algorithm>
#include <cmath>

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

void read(const JsonNode& node, ErrorBin& bin);
void read(const JsonNode& node, SizeCounts& counts);
void read(const JsonNode& node, Coverage& coverage);
void read(const JsonNode& node, KnownShare& share);
void read(const JsonNode& node, FigureReport& figure);
void read(const JsonNode& node, CellKey& key);
void read(const JsonNode& node, Cell& cell);
void read(const JsonNode& node, Finding& finding);
void read(const JsonNode& node, DeviceReport& device);
void read(const JsonNode& node, KnownFailureReport& known);
void read(const JsonNode& node, OpReport& op);
void read(const JsonNode& node, SweepFailure& failure);
void read(const JsonNode& node, Sweep& sweep);
template <class Value>
void read(const JsonNode& node, std::map<std::string, Value>& values);

template <class Item>
void read(const JsonNode& node, std::vector<Item>& items) {
  for (const JsonNode& item : node.items()) read(item, items.emplace_back());
}

template <class Item>
void read(const JsonNode& node, std::set<Item>& items) {
  std::vector<Item> listed;
  read(node, listed);
  items.insert(listed.begin(), listed.end());
}

template <class Value>
void read(const JsonNode& node, std::map<std::string, Value>& values) {
  for (const auto& [key, value] : node.members()) read(value, values[key]);
}

std::optional<JsonNode> given(const JsonNode& node, const std::string& key) {
  std::optional<JsonNode> found = node.find(key);
  return found && !found->is_null() ? found : std::nullopt;
}

/// Takes pairs of a key, which may be absent, and where its value goes.
template <class Value, class... More>
void read_fields(const JsonNode& node, const char* key, Value& value, More&... more) {
  if (const auto found = given(node, key)) read(*found, value);
  if constexpr (sizeof...(more) > 0) read_fields(node, more...);
}

void read(const JsonNode& node, ErrorBin& bin) {
  const std::vector<Literal> numbers = node.numbers();
  const auto is_exponent = [](Literal x) { return std::abs(x) < 2000; };
  if (numbers.size() != 4 || !is_exponent(numbers[0]) || !is_exponent(numbers[1]))
    node.fail("expected [from, to, error, bound]");
  bin = {static_cast<int>(numbers[0]), static_cast<int>(numbers[1]),
         static_cast<double>(numbers[2]), static_cast<double>(numbers[3])};
}

void read(const JsonNode& node, SizeCounts& counts) {
  read_fields(node, "offered", counts.offered, "verified", counts.verified);
}

void read(const JsonNode& node, Coverage& coverage) {
  read_fields(node, "outside_limits", coverage.outside_limits, "fitted", coverage.fitted,
              "known_unverified", coverage.known_unverified, "nontrivial", coverage.nontrivial,
              "ordinary", coverage.ordinary, "limits", coverage.limits, "shuts_out_ordinary_sizes",
              coverage.shuts_out_ordinary_sizes);
}

void read(const JsonNode& node, KnownShare& share) {
  read_fields(node, "cases", share.cases, "ceiling", share.ceiling, "exceeded", share.is_exceeded);
}

void read(const JsonNode& node, FigureReport& figure) {
  read_fields(node, "function", figure.function, "unit", figure.unit, "declared", figure.declared,
              "measured", figure.measured);
}

void read(const JsonNode& node, CellKey& key) {
  key = {node.at("device").text(), node.at("op").text(), node.at("dtype").text(),
         node.at("direction").text(), node.at("mode").text()};
}

Verdict verdict_of(const JsonNode& node) {
  return static_cast<Verdict>(node.choice("verdict", {kVerdictNames.begin(), kVerdictNames.end()}));
}

Counts counts_of(const JsonNode& node) {
  Counts counts;
  for (size_t i = 0; i < kVerdictNames.size(); ++i)
    read_fields(node, kVerdictNames[i].data(), counts[static_cast<Verdict>(i)]);
  return counts;
}

void read(const JsonNode& node, Cell& cell) {
  read(node, static_cast<CellKey&>(cell));
  cell.counts = counts_of(node.at("counts"));
  read_fields(node, "invalid_calls", cell.invalid_calls, "refused_calls", cell.refused_calls,
              "implementations", cell.implementations, "relaxations", cell.relaxations, "declined",
              cell.declined, "numeric_gradient_cases", cell.numeric_gradient_cases, "checks_off",
              cell.checks_off, "worst_ulp", cell.worst_ulp, "bound_used", cell.bound_used, "shapes",
              cell.shapes, "errors", cell.errors, "coverage", cell.coverage, "known_shares",
              cell.known_shares, "declared_accuracy", cell.declared_accuracy);
}

void read(const JsonNode& node, Finding& finding) {
  read(node, static_cast<CellKey&>(finding));
  finding.verdict = verdict_of(node.at("verdict"));
  if (finding.verdict != Verdict::error)
    finding.kind =
        static_cast<Kind>(node.at("kind").choice("kind", {kKindNames.begin(), kKindNames.end()}));
  read_fields(node, "cases", finding.cases, "case", finding.case_id, "message", finding.message,
              "diagnosis", finding.diagnosis, "replay", finding.replay, "output", finding.output);
  finding.origin_id = finding.case_id;
  if (const auto origin = given(node, "origin"))
    read_fields(*origin, "case", finding.origin_id, "elements", finding.origin_elements, "sequence",
                finding.sequence_id);
  if (const auto map = given(node, "map"))
    read_fields(*map, "case", finding.map.case_id, "result", finding.map.result, "shape",
                finding.map.shape, "rows", finding.map.rows);
}

void read(const JsonNode& node, DeviceReport& device) {
  device.name = node.at("name").text();
  device.available = node.at("available").flag();
  read_fields(node, "reason", device.reason, "requested", device.requested, "lost", device.lost,
              "version", device.version, "libraries", device.libraries, "instruction_set",
              device.instruction_set, "relaxations", device.relaxations, "unknown_claims",
              device.unknown_claims, "build", device.build, "claims", device.claims,
              "failed_to_load", device.failed_to_load, "declared_accuracy",
              device.declared_accuracy);
}

void read(const JsonNode& node, KnownFailureReport& known) {
  read_fields(node, "file", known.file, "op", known.op, "reason", known.reason, "cases",
              known.cases, "status", known.status, "entry", known.entry, "device", known.device);
}

void read(const JsonNode& node, OpReport& op) {
  read_fields(node, "name", op.name, "family", op.family, "dtypes", op.dtypes, "backward",
              op.backward);
}

void read(const JsonNode& node, SweepFailure& failure) {
  failure.verdict = verdict_of(node.at("verdict"));
  read_fields(node, "kind", failure.kind, "inputs", failure.inputs, "message", failure.message,
              "case", failure.case_id, "replay", failure.replay, "block", failure.block);
}

SweptInput swept_input(const JsonNode& node) {
  SweptInput input;
  read_fields(node, "x", input.x, "got", input.got, "want", input.want, "case", input.case_id,
              "replay", input.replay);
  return input;
}

void read(const JsonNode& node, Sweep& sweep) {
  read(node, static_cast<CellKey&>(sweep));
  sweep.counts = counts_of(node.at("counts"));
  read_fields(node, "known_unverified", sweep.known_unverified, "attributes", sweep.attributes,
              "build", sweep.build, "sampled", sweep.is_sampled, "implementations",
              sweep.implementations, "bound_used", sweep.bound_used, "failures", sweep.failures);
  if (const auto worst = given(node, "worst")) {
    read(worst->at("ulp"), sweep.worst_ulp);
    sweep.worst = swept_input(*worst);
  }
  for (const JsonNode& special : node.items_of("specials"))
    sweep.specials.emplace_back(swept_input(special), verdict_of(special.at("verdict")));
  for (const JsonNode& saved : node.items_of("binades")) {
    Binade binade{.worst = {static_cast<int>(saved.at("from").integer()),
                            static_cast<int>(saved.at("to").integer())}};
    read_fields(saved, "inputs", binade.inputs, "wrong", binade.wrong, "error", binade.worst.error,
                "bound", binade.worst.bound);
    sweep.binades[{saved.at("negative").flag(), binade.worst.from}] = binade;
  }
}

Shards read_shards(const JsonNode& node) {
  Shards shards;
  read_fields(node, "count", shards.count, "indices", shards.indices, "plan", shards.plan);
  if (shards.count > kMostShards || shards.indices.empty() ||
      *shards.indices.rbegin() >= shards.count)
    node.fail("expected a count of at most 10000, and indices below it");
  return shards;
}

RunReport read_run(const JsonNode& node) {
  const Literal seed = node.at("seed").number();
  if (!(seed >= 0 && seed < 0x1p64L)) node.at("seed").fail("expected a whole number");
  RunReport run{.seed = static_cast<uint64_t>(seed),
                .tier = node.at("tier").text(),
                .complete = node.at("complete").flag()};
  read_fields(node, "opconform", run.opconform_version, "strict", run.strict, "seconds",
              run.seconds, "replaced_specs", run.replaced_specs, "selection", run.selection,
              "specs", run.specs, "known", run.known, "problems", run.problems, "requirements",
              run.requirements);
  if (const auto shards = given(node, "shards")) run.shards = read_shards(*shards);
  return run;
}

/// Verdicts are derived from devices and cells, so one that is absent would pass for no failure.
void check_consistency(const JsonNode& root, const Report& report) {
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

/// Where a cell does not say which known cases verified nothing, its findings do.
void infer_unverified_known_cases(const std::vector<JsonNode>& saved_cells, Report& report) {
  const std::set<Kind> without_values{Kind::crash, Kind::timeout,      Kind::shape,
                                      Kind::dtype, Kind::device_error, Kind::unwritten};
  std::map<CellKey, int64_t> unverified;
  for (const Finding& finding : report.findings) {
    if (finding.verdict == Verdict::known && without_values.contains(finding.kind))
      unverified[finding] += finding.cases;
  }
  for (size_t i = 0; i < report.cells.size(); ++i) {
    Cell& cell = report.cells[i];
    if (!given(saved_cells[i], "coverage"))
      cell.coverage.known_unverified = std::min(unverified[cell], cell.counts[Verdict::known]);
  }
}

}  // namespace

Report read_report(const JsonNode& root) {
  static_cast<void>(root.at("format").choice("format", {"opconform-report"}));
  root.allow_version(kReportVersion);
  Report report{read_run(root.at("run"))};
  read(root.at("devices"), report.devices);
  read(root.at("cells"), report.cells);
  read(root.at("findings"), report.findings);
  read_fields(root, "known_failures", report.known_failures, "ops", report.ops, "catalogue",
              report.catalogue, "missing", report.missing);
  check_consistency(root, report);
  infer_unverified_known_cases(root.at("cells").items(), report);
  return report;
}

Report read_report(const std::filesystem::path& file) {
  return read_report(JsonNode::read(file, kLargestReportMebibytes));
}

SweepReport read_sweep_report(const JsonNode& root) {
  static_cast<void>(root.at("format").choice("format", {"opconform-sweep"}));
  root.allow_version(kReportVersion);
  SweepReport report{read_run(root.at("run"))};
  read(root.at("sweeps"), report.sweeps);
  return report;
}

}  // namespace opconform
