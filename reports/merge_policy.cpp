#include "reports/merge_policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/conclusion.hpp"

namespace opconform {
namespace {

using Texts = std::vector<std::string>;

constexpr size_t kMostShardsNamed = 20;

/// As in "shards 1/3, 2/3 are missing".
std::string missing_shards_text(const Shards& shards) {
  Texts absent;
  for (int64_t index = 0; index < shards.count; ++index) {
    if (!shards.indices.contains(index))
      absent.push_back(fmt::format("{}/{}", index, shards.count));
  }
  const size_t count = absent.size();
  absent.resize(std::min(count, kMostShardsNamed));
  return fmt::format(
      "{} {}{} {} missing", count == 1 ? "shard" : "shards", fmt::join(absent, ", "),
      count > absent.size() ? fmt::format(" and {} more", count - absent.size()) : "",
      count == 1 ? "is" : "are");
}

std::string device_names(const PartOutline& part, bool only_available) {
  std::set<std::string> names;
  for (const DeviceReport& device : part.devices) {
    if (device.available || !only_available) names.insert(device.name);
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, " "));
}

std::string selection_text(const RunReport& run) {
  Texts words;
  for (const auto& [option, values] : run.selection) {
    for (const std::string& value : values) words.push_back(fmt::format("--{} {}", option, value));
  }
  return words.empty() ? "everything" : fmt::format("{}", fmt::join(words, " "));
}

/// Adds a difference such as "seed 1, not 0".
template <class Value>
void compare(std::string_view what, const Value& first, const Value& later, Texts& differences) {
  if (first != later) differences.push_back(fmt::format("{} {}, not {}", what, later, first));
}

/// What any two parts must share to be merged.
Texts differences_in_judging(const PartOutline& first, const PartOutline& later) {
  Texts differences;
  compare("seed", first.run.seed, later.run.seed, differences);
  compare("tier", first.run.tier, later.run.tier, differences);
  compare("--strict", first.run.strict, later.run.strict, differences);
  compare("opconform", first.run.opconform_version, later.run.opconform_version, differences);
  if (first.run.specs != later.run.specs) differences.emplace_back("a different spec set");
  for (const DeviceReport& device : later.devices) {
    const auto same = std::ranges::find(first.devices, device.name, &DeviceReport::name);
    if (same == first.devices.end() || !same->available || !device.available) continue;
    if (same->build != device.build)
      differences.push_back("a different plugin build of " + device.name);
    compare(device.name + " version", same->version, device.version, differences);
    compare(device.name + " with", same->libraries, device.libraries, differences);
    compare(device.name + " on", same->instruction_set, device.instruction_set, differences);
  }
  return differences;
}

void compare_selections(const PartOutline& first, const PartOutline& later, Texts& differences) {
  compare("devices", device_names(first, true), device_names(later, true), differences);
  compare("selects", selection_text(first.run), selection_text(later.run), differences);
}

bool have_same_shard_count(const PartOutline& first, const PartOutline& later) {
  return first.run.shards && later.run.shards && first.run.shards->count == later.run.shards->count;
}

bool are_shards_of_one_run(const PartOutline& first, const PartOutline& later) {
  return have_same_shard_count(first, later) && first.run.selection == later.run.selection &&
         device_names(first, false) == device_names(later, false) &&
         (!first.shards_have_all_cells || first.cells == later.cells);
}

std::set<int64_t> shard_indices(const PartOutline& part) {
  return part.run.shards ? part.run.shards->indices : std::set<int64_t>{};
}

bool has_device(const PartOutline& part, const std::string& name) {
  const auto device = std::ranges::find(part.devices, name, &DeviceReport::name);
  return device != part.devices.end() && device->available;
}

void add_device(const DeviceReport& device, std::vector<DeviceReport>& devices) {
  const auto same = std::ranges::find(devices, device.name, &DeviceReport::name);
  if (same == devices.end()) {
    devices.push_back(device);
    return;
  }
  const DeviceReport before = *same;
  if ((device.available && !before.available) || (device.lost && !before.lost)) *same = device;
  if (same->reason.empty() && failed_to_end(device)) same->reason = device.reason;
  same->requested = before.requested || device.requested;
  same->unknown_claims = before.unknown_claims;
  append_new(same->unknown_claims, device.unknown_claims);
}

void add_run(const RunReport& part, RunReport& sum) {
  sum.complete &= part.complete;
  sum.seconds += part.seconds;
  append_new(sum.replaced_specs, part.replaced_specs);
  // The shards that an earlier merge of one run lacked may come in this one.
  Texts problems = part.problems;
  if (part.shards) std::erase(problems, missing_shards_text(*part.shards));
  append_new(sum.problems, problems);
  append_new(sum.requirements, part.requirements);
  std::erase_if(sum.selection,
                [&](const auto& option) { return !part.selection.contains(option.first); });
  for (auto& [option, values] : sum.selection) append_new(values, part.selection.at(option));
}

class MergePlanner {
 public:
  explicit MergePlanner(const PartOutline& first) : sum_{first.name, first.run} {
    sum_.run.seconds = 0;
    sum_.run.shards.reset();
    sum_.run.problems.clear();
  }

  /// False if the part repeats cases, and is left out.
  bool add(const PartOutline& part) {
    Run* run = run_of(part);
    if (run != nullptr) {
      report_misfit(part, *run->first, differences_in_setup(*run->first, part));
    } else {
      report_misfit(part, sum_, differences_in_judging(sum_, part));
    }
    if ((run != nullptr && repeats_shard(part, *run)) || repeats_cell(part, run)) return false;
    if (run == nullptr) run = &runs_.emplace_back(Run{&part});
    for (const int64_t index : shard_indices(part)) run->shards[index] = part.name;
    for (const CellId& cell : part.cells) owners_.emplace(cell, run->first);
    for (const DeviceReport& device : part.devices) add_device(device, sum_.devices);
    add_run(part.run, sum_.run);
    return true;
  }

  PartOutline finish() {
    for (const Run& run : runs_) report_missing_shards(run);
    for (const Run& run : runs_) report_unavailable_devices(*run.first);
    return std::move(sum_);
  }

 private:
  /// A whole report, or the shards of one run.
  struct Run {
    const PartOutline* first;
    /// The name of the part that holds each.
    std::map<int64_t, std::string> shards;
  };

  template <class... Values>
  void problem(fmt::format_string<Values...> format, Values&&... values) {
    sum_.run.problems.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  /// The run of an earlier part, if this part is another of its shards.
  Run* run_of(const PartOutline& part) {
    const auto found = std::ranges::find_if(
        runs_, [&](const Run& run) { return are_shards_of_one_run(*run.first, part); });
    return found == runs_.end() ? nullptr : &*found;
  }

  void report_misfit(const PartOutline& part, const PartOutline& first, const Texts& differences) {
    for (const std::string& difference : differences)
      problem("{} does not fit {}: {}", part.name, first.name, difference);
  }

  bool repeats_shard(const PartOutline& part, const Run& run) {
    if (!part.run.shards) return false;
    for (const int64_t index : part.run.shards->indices) {
      if (!run.shards.contains(index)) continue;
      problem("shard {}/{} is duplicated: {} repeats {}, and was left out", index,
              part.run.shards->count, part.name, run.shards.at(index));
      return true;
    }
    return false;
  }

  bool repeats_cell(const PartOutline& part, const Run* run) {
    for (const CellId& cell : part.cells) {
      const auto found = owners_.find(cell);
      if (found == owners_.end() || (run != nullptr && found->second == run->first)) continue;
      const PartOutline& owner = *found->second;
      // Most likely they were meant as shards of one run, so say why they are not.
      Texts differences;
      if (have_same_shard_count(owner, part)) compare_selections(owner, part, differences);
      report_misfit(part, owner, differences);
      problem("{} duplicates {} of {} in {}, and was left out; label= tells devices apart",
              part.name, cell.key.text(), cell.key.device, owner.name);
      return true;
    }
    return false;
  }

  void report_missing_shards(const Run& run) {
    const std::optional<Shards>& shards = run.first->run.shards;
    if (!shards || std::ssize(run.shards) == shards->count) return;
    Shards& present = sum_.run.shards.emplace(*shards);
    for (const auto& [index, name] : run.shards) present.indices.insert(index);
    problem("{}{}", missing_shards_text(present),
            runs_.size() == 1 ? "" : " from the run of " + run.first->name);
  }

  /// A device may be unavailable in one part only if it ran the same cases in another.
  void report_unavailable_devices(const PartOutline& part) {
    for (const DeviceReport& device : part.devices) {
      const auto ran_its_cases = [&](const Run& run) {
        const Patterns& selection = run.first->run.selection;
        return has_device(*run.first, device.name) &&
               (selection.empty() || selection == part.run.selection);
      };
      if (device.requested && has_device(sum_, device.name) &&
          std::ranges::none_of(runs_, ran_its_cases))
        problem("{} is unavailable in {}: {}", device.name, part.name, device.reason);
    }
  }

  /// It goes by the first part's name, and lists no cells.
  PartOutline sum_;
  std::vector<Run> runs_;
  /// For each cell, the first part of the run that it came from.
  std::map<CellId, const PartOutline*> owners_;
};

}  // namespace

Texts differences_in_setup(const PartOutline& first, const PartOutline& later) {
  Texts differences = differences_in_judging(first, later);
  compare_selections(first, later, differences);
  if (first.run.known != later.run.known) differences.emplace_back("different known failures");
  if (differences.empty() && first.run.shards && later.run.shards &&
      first.run.shards->plan != later.run.shards->plan)
    differences.emplace_back("a different division into shards");
  return differences;
}

MergePlan plan_merge(const std::vector<PartOutline>& parts) {
  MergePlanner planner(parts.front());
  std::vector<size_t> counted;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (planner.add(parts[i])) counted.push_back(i);
  }
  PartOutline sum = planner.finish();
  return {std::move(sum.run), std::move(sum.devices), std::move(counted)};
}

}  // namespace opconform
