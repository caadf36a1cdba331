#include "harness/modes/draft/observations.hpp"

#include <fstream>
#include <sstream>

#include "text/json_node.hpp"

namespace opconform {
namespace {

ErrorSize read_error(const JsonNode& node) {
  ErrorSize error;
  for (size_t i = 0; i < kErrorMeasures.size(); ++i) {
    if (const auto figure = node.find(std::string(kErrorMeasures[i])))
      error.by_measure[i] = static_cast<double>(figure->number());
  }
  return error;
}

Footprint read_footprint(const JsonNode& node) {
  Footprint footprint;
  for (const JsonNode& name : node.at("implementations").items())
    footprint.implementations.insert(name.text());
  for (const JsonNode& call : node.items_of("calls")) footprint.calls.insert(call.integer());
  for (const JsonNode& glob : node.items_of("messages")) footprint.messages.insert(glob.text());
  if (const auto error = node.find("error")) footprint.error = read_error(*error);
  if (const auto wrong = node.find("wrong_elements")) footprint.wrong_elements = wrong->integer();
  if (const auto all = node.find("elements")) footprint.elements = all->integer();
  const auto where = node.find("where");
  for (const auto& [input, intervals] : where ? where->members() : decltype(where->members()){}) {
    for (const JsonNode& interval : intervals.items())
      footprint.where[input].add(interval.one_or_more().front().number(),
                                 interval.one_or_more().back().number());
  }
  return footprint;
}

void add_observation(const JsonNode& line, Round round, Observations& observations) {
  if (line.at("verdict").text() == name_of(Verdict::skipped)) return;
  Observation seen{round, line.at("mode").text(), line.at("id").text()};
  for (const JsonNode& kind : line.items_of("kinds"))
    seen.hung |= kind.text() == name_of(Kind::timeout);
  if (const auto footprints = line.find("footprints")) {
    for (const auto& [kind, saved] : footprints->members())
      seen.footprints[kind] = read_footprint(saved);
    if (const auto message = line.find("message")) seen.message = message->text();
  }
  if (const auto recorded = line.find("recorded")) {
    for (const auto& [entry, error] : recorded->members()) seen.recorded[entry] = read_error(error);
  }
  observations[{line.at("device").text(), line.at("op").text(), line.at("dtype").text(),
                line.at("direction").text()}]
      .push_back(std::move(seen));
}

/// The text that a line opens with. Journals are too long to parse every line.
std::string cell_without_mode(const std::string& line) {
  return line.substr(0, line.find(R"(,"mode":)"));
}

}  // namespace

const Footprint* Observation::to_draft(const std::string& kind) const {
  const auto found = footprints.find(kind);
  return found == footprints.end() || found->second.implementations.empty() ? nullptr
                                                                            : &found->second;
}

std::set<std::string> kinds_to_draft(const std::vector<Observation>& cell) {
  std::set<std::string> kinds;
  for (const Observation& seen : cell) {
    for (const auto& [kind, footprint] : seen.footprints) {
      if (seen.to_draft(kind) != nullptr) kinds.insert(kind);
    }
  }
  return kinds;
}

Observations read_observations(const std::filesystem::path& journal,
                               const std::set<std::string>& entries) {
  std::set<std::string> cells;
  std::ifstream first_pass(journal);
  for (std::string line; std::getline(first_pass, line);) {
    const auto has = [&](const std::string& text) { return line.find(text) != std::string::npos; };
    if (has(R"(,"footprints":)") || (has(R"(,"recorded":)") && std::ranges::any_of(entries, has)))
      cells.insert(cell_without_mode(line));
  }
  Observations observations;
  std::ifstream second_pass(journal);
  for (std::string line; !cells.empty() && std::getline(second_pass, line);) {
    if (cells.contains(cell_without_mode(line)))
      add_observation(JsonNode::parse(line, journal), {}, observations);
  }
  return observations;
}

void add_observations(const std::string& lines, Round round, Observations& observations) {
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);)
    add_observation(JsonNode::parse(line, "a probe"), round, observations);
}

}  // namespace opconform
