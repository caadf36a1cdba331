#include "reports/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/conclusion.hpp"
#include "reports/results.hpp"

namespace opconform {
namespace {

using Texts = std::vector<std::string>;

constexpr size_t kMostShardsNamed = 20;

template <class Value>
void note(std::string_view what, const Value& first, const Value& later, Texts& differences) {
  if (first != later) differences.push_back(fmt::format("{} {}, not {}", what, later, first));
}

void note_digest(std::string what, const std::string& first, const std::string& later,
                 Texts& differences) {
  if (first != later && !first.empty() && !later.empty()) differences.push_back(std::move(what));
}

std::string device_names(const Report& report, bool only_available) {
  std::set<std::string> names;
  for (const DeviceReport& device : report.devices) {
    if (device.available || !only_available) names.insert(device.name);
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, " "));
}

std::string selection_text(const Report& report) {
  Texts words;
  for (const auto& [option, values] : report.run.selection) {
    for (const std::string& value : values) words.push_back(fmt::format("--{} {}", option, value));
  }
  return words.empty() ? "everything" : fmt::format("{}", fmt::join(words, " "));
}

/// What any reports must share to be merged.
Texts differences_in_judging(const Report& first, const Report& later) {
  Texts differences = differences_between(first.run, later.run);
  for (const DeviceReport& device : later.devices) {
    const auto same = std::ranges::find(first.devices, device.name, &DeviceReport::name);
    if (same == first.devices.end() || !same->available || !device.available) continue;
    note_digest("a different plugin build of " + device.name, same->build, device.build,
                differences);
    note(device.name + " version", same->version, device.version, differences);
    note(device.name + " with", same->libraries, device.libraries, differences);
    note(device.name + " on", same->instruction_set, device.instruction_set, differences);
  }
  return differences;
}

void add_devices(const Report& part, Report& sum) {
  for (const DeviceReport& device : part.devices) {
    const auto same = std::ranges::find(sum.devices, device.name, &DeviceReport::name);
    if (same == sum.devices.end()) {
      sum.devices.push_back(device);
      continue;
    }
    const DeviceReport before = *same;
    if ((device.available && !before.available) || (device.lost && !before.lost)) *same = device;
    if (same->reason.empty() && failed_to_end(device)) same->reason = device.reason;
    same->requested = before.requested || device.requested;
    same->unknown_claims = before.unknown_claims;
    for (const std::string& claim : device.unknown_claims) {
      if (std::ranges::count(before.unknown_claims, claim) == 0)
        same->unknown_claims.push_back(claim);
    }
  }
}

void add_known_failures(const Report& part, Report& sum) {
  const auto identity = [](const KnownFailureReport& known) {
    return std::tie(known.device, known.file, known.entry, known.op, known.reason);
  };
  const auto weight = [](const std::string& status) {
    const Texts order{"not run", "unmatched", "stale", "matched", "expired"};
    return std::ranges::find(order, status) - order.begin();
  };
  for (const KnownFailureReport& known : part.known_failures) {
    const auto same = std::ranges::find(sum.known_failures, identity(known), identity);
    if (same == sum.known_failures.end()) {
      sum.known_failures.push_back(known);
      continue;
    }
    same->cases += known.cases;
    if (weight(known.status) > weight(same->status)) same->status = known.status;
  }
}

template <class Item>
void unite(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

void unite(std::vector<OpReport>& ops, const std::vector<OpReport>& more) {
  for (const OpReport& op : more) {
    const auto place = std::ranges::lower_bound(ops, op.name, {}, &OpReport::name);
    if (place == ops.end() || place->name != op.name) {
      ops.insert(place, op);
    } else {
      unite(place->dtypes, op.dtypes);
      unite(place->backward, op.backward);
    }
  }
}

bool has_device(const Report& report, const std::string& name) {
  const auto device = std::ranges::find(report.devices, name, &DeviceReport::name);
  return device != report.devices.end() && device->available;
}

class Merge {
 public:
  explicit Merge(const NamedReport& first) : first_name_(first.name), sum_{first.report.run} {
    sum_.run.seconds = 0;
    sum_.run.shards.reset();
    sum_.run.problems.clear();
  }

  /// False if the part repeats cases, and is left out.
  bool add(const NamedReport& part) {
    const Report& report = part.report;
    Run* run = run_of(report);
    for (const std::string& difference : run != nullptr
                                             ? differences_in_setup(run->first->report, report)
                                             : differences_in_judging(sum_, report)) {
      problem("{} does not fit {}: {}", part.name, run != nullptr ? run->first->name : first_name_,
              difference);
    }
    if (repeats(part, run)) return false;
    if (run == nullptr) run = &runs_.emplace_back(Run{&part});
    for (const int64_t index : indices_of(report)) run->shards[index] = part.name;
    for (const Cell& cell : report.cells) owners_.emplace(cell, run->first);
    add_contents(report);
    return true;
  }

  Report finish() {
    for (const Run& run : runs_) {
      const std::optional<Shards>& shards = run.first->report.run.shards;
      if (!shards || std::ssize(run.shards) == shards->count) continue;
      sum_.run.shards = shards;
      for (const auto& [index, name] : run.shards) sum_.run.shards->indices.insert(index);
      problem("{}{}", absence_text(*sum_.run.shards),
              runs_.size() == 1 ? "" : " from the run of " + run.first->name);
    }
    for (const Run& run : runs_) note_unserved_devices(*run.first);
    results_.write_to(sum_);
    return std::move(sum_);
  }

 private:
  /// A whole report, or the shards of one run.
  struct Run {
    const NamedReport* first;
    std::map<int64_t, std::string> shards;
  };

  template <class... Values>
  void problem(fmt::format_string<Values...> format, Values&&... values) {
    sum_.run.problems.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  static std::set<int64_t> indices_of(const Report& report) {
    return report.run.shards ? report.run.shards->indices : std::set<int64_t>{};
  }

  /// The sharded run that the report belongs to, if an earlier one did.
  Run* run_of(const Report& report) {
    const auto found = std::ranges::find_if(runs_, [&](const Run& run) {
      const Report& first = run.first->report;
      return first.run.shards && report.run.shards &&
             first.run.shards->count == report.run.shards->count &&
             first.run.selection == report.run.selection &&
             device_names(first, false) == device_names(report, false);
    });
    return found == runs_.end() ? nullptr : &*found;
  }

  bool repeats(const NamedReport& part, const Run* run) {
    for (const int64_t index : indices_of(part.report)) {
      if (run == nullptr || !run->shards.contains(index)) continue;
      problem("shard {}/{} is duplicated: {} repeats {}, and was left out", index,
              part.report.run.shards->count, part.name, run->shards.at(index));
      return true;
    }
    for (const Cell& cell : part.report.cells) {
      const auto owner = owners_.find(cell);
      if (owner == owners_.end() || (run != nullptr && owner->second == run->first)) continue;
      problem("{} duplicates {} of {} in {}, and was left out; label= tells devices apart",
              part.name, cell.text(), cell.device, owner->second->name);
      return true;
    }
    return false;
  }

  /// That a device ran elsewhere excuses its absence only if it ran the same cases there.
  void note_unserved_devices(const NamedReport& part) {
    for (const DeviceReport& device : part.report.devices) {
      const auto serves = [&](const Run& run) {
        const Patterns& selection = run.first->report.run.selection;
        return has_device(run.first->report, device.name) &&
               (selection.empty() || selection == part.report.run.selection);
      };
      if (device.requested && has_device(sum_, device.name) && std::ranges::none_of(runs_, serves))
        problem("{} is unavailable in {}: {}", device.name, part.name, device.reason);
    }
  }

  void add_contents(const Report& report) {
    results_.add(report);
    add_devices(report, sum_);
    add_known_failures(report, sum_);
    unite(sum_.ops, report.ops);
    unite(sum_.catalogue, report.catalogue);
    RunReport& run = sum_.run;
    run.complete &= report.run.complete;
    run.seconds += report.run.seconds;
    unite(run.replaced_specs, report.run.replaced_specs);
    // The shards that an earlier merge of one run lacked may come in this one.
    Texts problems = report.run.problems;
    if (report.run.shards) std::erase(problems, absence_text(*report.run.shards));
    unite(run.problems, problems);
    unite(run.requirements, report.run.requirements);
    std::erase_if(run.selection,
                  [&](const auto& option) { return !report.run.selection.contains(option.first); });
    for (auto& [option, values] : run.selection) unite(values, report.run.selection.at(option));
  }

  std::string first_name_;
  Report sum_;
  Results results_;
  std::vector<Run> runs_;
  /// For each cell, the first report of the run that it came from.
  std::map<CellKey, const NamedReport*> owners_;
};

}  // namespace

std::string absence_text(const Shards& shards) {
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

Texts differences_between(const RunReport& first, const RunReport& later) {
  Texts differences;
  note("seed", first.seed, later.seed, differences);
  note("tier", first.tier, later.tier, differences);
  note("--strict", first.strict, later.strict, differences);
  note("opconform", first.opconform_version, later.opconform_version, differences);
  note_digest("a different spec set", first.specs, later.specs, differences);
  return differences;
}

Texts differences_in_setup(const Report& first, const Report& later) {
  Texts differences = differences_in_judging(first, later);
  note("devices", device_names(first, true), device_names(later, true), differences);
  note("selects", selection_text(first), selection_text(later), differences);
  note_digest("different known failures", first.run.known, later.run.known, differences);
  if (first.run.shards && later.run.shards && differences.empty())
    note_digest("a different division into shards", first.run.shards->plan, later.run.shards->plan,
                differences);
  return differences;
}

Report merge_reports(std::vector<NamedReport>& parts) {
  Merge merge(parts.front());
  std::vector<bool> counted;
  counted.reserve(parts.size());
  for (const NamedReport& part : parts) counted.push_back(merge.add(part));
  Report sum = merge.finish();
  for (size_t i = parts.size(); i-- > 0;) {
    if (!counted[i]) parts.erase(parts.begin() + i);
  }
  return sum;
}

}  // namespace opconform
