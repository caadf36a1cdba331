#pragma once

#include "harness/device/device.hpp"
#include "harness/generate/graphs/graphs.hpp"
#include "harness/generate/suite.hpp"
#include "harness/workload/workload.hpp"

namespace opconform {

/// Which cases a user asked for. An empty list means all.
struct Selection {
  /// Glob patterns.
  std::vector<std::string> ops;
  std::vector<DType> dtypes;
  std::optional<Direction> direction;
  std::optional<Mode> mode;
  std::vector<std::string> case_ids;
  /// Their calls are the cases. With `case_ids`, they only supply recorded tensors.
  std::vector<std::filesystem::path> workloads;
  Tier tier = Tier::standard;
  /// How many different compilations a cell may need. 0 for no limit.
  size_t max_shapes = 0;
  /// How many graphs each of their cells gets. 0 for as many as the tier has.
  size_t graphs = 0;
  /// How long a whole run may take. 0 for no limit.
  double budget_seconds = 0;
  /// The report of a run with a budget, whose cases are to run again.
  std::filesystem::path same_cases;

  [[nodiscard]] std::vector<Mode> modes() const {
    return mode ? std::vector{*mode} : std::vector{Mode::eager, Mode::graph};
  }
};

/// One of `count` parts of a run.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;
};

inline const std::vector<std::string> kTierNames{"smoke", "standard", "deep"};

/// A selection, resolved against the specs.
class Plan {
 public:
  /// Borrows `catalogue`. Throws InputError for a pattern that fits no op, or a bad case id.
  Plan(const Catalogue& catalogue, Selection selection);

  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const std::vector<Subject>& subjects() const { return subjects_; }
  /// With only the calls that the rest of the selection keeps.
  [[nodiscard]] const std::vector<Workload>& workloads() const { return workloads_; }
  /// Whether the cases are given, by id or by workload, and not generated.
  [[nodiscard]] bool names_cases() const {
    return !selection_.case_ids.empty() ||
           (!selection_.workloads.empty() && calls_for_graphs_.empty());
  }
  /// The ops that a device claims and no spec describes, unless the selection names other ops.
  [[nodiscard]] std::set<std::string> unknown_ops_of(const Device& device) const;
  /// False if the selection names cases, and these claims take none of the subject's.
  [[nodiscard]] bool may_run_under(const Subject& subject,
                                   const std::vector<const Claim*>& claims) const;
  /// Whether each cell of the subject has cases of its own, which graphs_for gives.
  [[nodiscard]] bool generates_graphs_of(const Subject& subject) const {
    return subject.is_graph() && !names_cases();
  }
  /// The selected cases of any other subject, before --max-shapes applies.
  [[nodiscard]] std::vector<Case> cases_of(const Subject& subject) const;
  /// The selected graphs of a cell with these claims, but no more than `most`.
  [[nodiscard]] std::vector<CompactCase> graphs_for(const Subject& subject,
                                                    const std::vector<const Claim*>& claims,
                                                    size_t most = SIZE_MAX) const;
  /// Those of a device that has every op.
  [[nodiscard]] std::vector<CompactCase> graphs_of_any_ops(const Subject& subject) const {
    return graphs_of(subject, {}, SIZE_MAX);
  }
  [[nodiscard]] bool limits_shapes() const { return selection_.max_shapes != 0 && !names_cases(); }
  [[nodiscard]] std::vector<Case> within_shape_limit(std::vector<Case> cases) const;
  /// Whether each selected cell runs all the cases of its tier.
  [[nodiscard]] bool takes_whole_cells() const {
    return selection_.max_shapes == 0 && selection_.graphs == 0 && selection_.budget_seconds == 0 &&
           selection_.same_cases.empty() && !names_cases();
  }

 private:
  void resolve_ops(const Catalogue& catalogue);
  [[nodiscard]] bool selects(const Subject& subject) const;
  void add_workloads(const Catalogue& catalogue);
  [[nodiscard]] std::vector<CompactCase> graphs_of(const Subject& subject,
                                                   const Vocabulary& vocabulary, size_t most) const;

  const Catalogue& catalogue_;
  Selection selection_;
  std::vector<Workload> workloads_;
  std::vector<Case> named_cases_;
  /// With `--op graph`: the calls of the workloads, from which graphs grow.
  std::vector<Case> calls_for_graphs_;
  std::vector<Subject> subjects_;
};

}  // namespace opconform
