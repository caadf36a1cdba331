#include "harness/modes/draft/narrowing.hpp"

#include "harness/generate/from_id.hpp"
#include "harness/modes/draft/separation.hpp"
#include "text/glob.hpp"

namespace opconform {
namespace {

constexpr size_t kMostCasesListed = 12;
constexpr size_t kMostMessages = 4;
constexpr int64_t kHeadroomInElements = 4;
/// Of the cases that failed on any seed, the share that must fail on each for a bug to be steady.
/// It is not all, since a wrong element can be right by chance.
constexpr double kSteadyShare = 0.9;
/// The factors by which the observed intervals may be widened.
constexpr std::array kWideningFactors{1.02, 1.25, 2.0, 16.0, 65536.0};

/// The failures of one kind in one cell.
struct Failures {
  Footprint all;
  std::set<std::string> modes;
  std::map<std::string, std::set<int64_t>> calls_by_id;
  /// The failures in each round of the run's own tier. `ids_by_seed` also has the rounds without
  /// any.
  std::map<Round, Footprint> by_seed;
  std::map<Round, std::set<std::string>> ids_by_seed;
  Footprint in_other_tiers;

  Failures(const std::vector<Observation>& cell, const std::string& kind) {
    for (const Observation& seen : cell) {
      if (seen.round.is_same_tier) ids_by_seed[seen.round];
      const Footprint* footprint = seen.to_draft(kind);
      if (footprint == nullptr) continue;
      all.add(*footprint);
      modes.insert(seen.mode);
      calls_by_id[seen.id].insert(footprint->calls.begin(), footprint->calls.end());
      (seen.round.is_same_tier ? by_seed[seen.round] : in_other_tiers).add(*footprint);
      if (seen.round.is_same_tier) ids_by_seed[seen.round].insert(seen.id);
    }
  }

  /// Whether the same cases fail on every seed. With only one seed, it is guessed from the kind.
  [[nodiscard]] bool is_steady(const std::string& kind) const {
    if (ids_by_seed.size() < 2)
      return kind != name_of(Kind::value) && kind != name_of(Kind::special_value);
    std::set<std::string> any;
    for (const auto& [round, ids] : ids_by_seed) any.insert(ids.begin(), ids.end());
    return std::ranges::all_of(ids_by_seed, [&](const auto& round) {
      return static_cast<double>(round.second.size()) >=
             kSteadyShare * static_cast<double>(any.size());
    });
  }

  /// Several seeds agree, roughly, on how many elements of a call can go wrong.
  [[nodiscard]] bool has_steady_count() const {
    const auto comes_near = [&](const auto& round) {
      return 2 * round.second.wrong_elements > all.wrong_elements;
    };
    return std::ranges::count_if(by_seed, comes_near) >= 3;
  }

  /// Whether the values of each seed lie within those of the others, widened by this factor.
  [[nodiscard]] bool predicts(const std::string& input, double factor) const {
    return std::ranges::all_of(by_seed, [&](const auto& held_out) {
      Footprint others = in_other_tiers;
      for (const auto& [round, footprint] : by_seed) {
        if (round != held_out.first) others.add(footprint);
      }
      return others.where[input].widened(factor).contains(held_out.second.where.at(input));
    });
  }

  /// The input's failing values, widened one step more than it took to predict each seed from the
  /// others. Nothing if no width was enough.
  [[nodiscard]] std::optional<ValueRanges> extent_of(const std::string& input) const {
    if (ids_by_seed.size() < 2) return all.where.at(input).widened(kWideningFactors[1]);
    for (size_t i = 0; i + 1 < kWideningFactors.size(); ++i) {
      if (predicts(input, kWideningFactors[i]))
        return all.where.at(input).widened(kWideningFactors[i + 1]);
    }
    return std::nullopt;
  }
};

/// The failing calls, and all calls of the cases that never failed. None if an id cannot be read,
/// as when a merge is not given a user's specs.
std::vector<SeenCall> calls_of(const std::vector<Observation>& cell, const Failures& failures,
                               const Catalogue& catalogue) {
  std::set<std::string_view> ids;
  std::vector<SeenCall> calls;
  try {
    for (const Observation& seen : cell) {
      if (!failures.modes.contains(seen.mode) || !ids.insert(seen.id).second) continue;
      const Case test = parse_case_id(catalogue, seen.id);
      const auto failing = failures.calls_by_id.find(seen.id);
      const bool failed = failing != failures.calls_by_id.end();
      for (size_t i = 0; i < test.calls.size() && (failed || !test.invalid); ++i) {
        if (!failed || failing->second.empty() || failing->second.contains(static_cast<int64_t>(i)))
          calls.push_back({{test, test.calls[i]}, test.elements() + 1, failed});
      }
    }
  } catch (const InputError&) {
    return {};
  }
  return calls;
}

Json json_of(const SizeCondition& size) {
  if (size.min == size.max) return size.min;
  Json json = Json::object();
  if (size.min > 0) json["min"] = size.min;
  if (size.max < SizeCondition().max) json["max"] = size.max;
  if (size.modulo > 1) json.update({{"modulo", size.modulo}, {"remainders", size.remainders}});
  return json;
}

void add_filter(const CallFilter& filter, Json& entry) {
  for (const auto& [key, words] : filter.words) {
    Json& list = key.starts_with(kAttributePrefix)
                     ? entry["attributes"][key.substr(kAttributePrefix.size())]
                     : entry[key];
    for (const std::string& word : words)
      list.push_back(key == "rank" ? Json::parse(word) : Json(word));
  }
  for (const auto& [key, size] : filter.sizes) entry["sizes"][key] = json_of(size);
}

/// A range that holds ordinary values describes the data, and not the bug.
bool holds_ordinary_values(const ValueRanges& extent) {
  ValueRanges ordinary;
  for (const double x : {-2, -1, 1, 2}) ordinary.add(x, x);
  return extent.contains(ordinary);
}

/// Adds "where" to the entry. False if no input has a range of failing values that other seeds
/// confirm.
bool add_where(const Failures& failures, Json& entry) {
  for (const auto& [input, values] : failures.all.where) {
    if (const auto extent = failures.extent_of(input); extent && !holds_ordinary_values(*extent))
      entry["where"][input] = Json::parse(extent->to_json());
  }
  return entry.contains("where");
}

void add_calls(const std::vector<SeenCall>& calls, const Failures& failures, bool is_steady,
               Json& entry) {
  if (is_steady) {
    const Separation by_structure = separate(calls, Dependence::structure_only);
    const bool is_listable = failures.calls_by_id.size() <= kMostCasesListed;
    // Few failures can be told from the rest by accident, where their values are the true cause.
    if (by_structure.is_exact && !by_structure.filter.is_empty() &&
        !(is_listable && add_where(failures, entry)))
      return add_filter(by_structure.filter, entry);
  }
  if (add_where(failures, entry) || !is_steady)
    return add_filter(separate(calls, Dependence::data).filter, entry);
  const Separation separation = separate(calls, Dependence::none);
  if ((separation.is_exact && !separation.filter.is_empty()) ||
      failures.calls_by_id.size() > kMostCasesListed)
    return add_filter(separation.filter, entry);
  for (const auto& [id, failing] : failures.calls_by_id) entry["case"].push_back(glob_for(id));
}

}  // namespace

void narrow_entry(const std::vector<Observation>& cell, const std::string& kind,
                  const Catalogue& catalogue, Json& entry) {
  const Failures failures(cell, kind);
  entry["mode"] = failures.modes;
  for (const std::string& name : failures.all.implementations)
    entry["implementation"].push_back(glob_for(name));
  if (failures.all.implementations == std::set<std::string>{""}) entry.erase("implementation");
  const std::set<std::string>& messages = failures.all.messages;
  if (!messages.empty() && messages.size() <= kMostMessages && !messages.contains("*"))
    entry["message"] = messages;
  add_calls(calls_of(cell, failures, catalogue), failures, failures.is_steady(kind), entry);
  // A bug in a few elements of each result must not come to cover them all.
  const int64_t most = kHeadroomInElements * failures.all.wrong_elements;
  if (failures.has_steady_count() && most > 0 && most < failures.all.elements)
    entry["max_elements"] = most;
}

}  // namespace opconform
