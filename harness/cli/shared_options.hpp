#pragma once

#include "harness/cli/option_set.hpp"
#include "harness/modes/check/call_from_files.hpp"
#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

// Groups of options that several commands have.

using Paths = std::vector<std::filesystem::path>;

inline constexpr const char* kDefaultOut = "opconform-report";

size_t core_count();

void declare_time_limit(OptionSet& options, const char* name, const char* help, double& limit);
void declare_specs(OptionSet& options, Paths& specs);
/// --device, --python and --launcher. The secrets among `conditions` are noted after parsing.
void declare_devices(OptionSet& options, Conditions& conditions);
/// --seed, --known, --no-known, --strict and the time limits.
void declare_judging(OptionSet& options, Conditions& conditions);
void declare_seed(OptionSet& options, const char* name, const char* help, uint64_t& seed);

void declare_dtypes(OptionSet& options, const char* help, std::vector<DType>& dtypes);
void declare_graph_count(OptionSet& options, Selection& selection);
void declare_mode(OptionSet& options, Selection& selection);
void declare_tier(OptionSet& options, const char* help, Selection& selection);
/// --op, --dtype and --direction.
void declare_subjects(OptionSet& options, Selection& selection);
void declare_workloads(OptionSet& options, const char* help, Paths& workloads);
/// The options of declare_subjects, and --workload, --mode, --case, --max-shapes and --tier.
void declare_selection(OptionSet& options, Selection& selection);
void declare_shard(OptionSet& options, std::optional<Shard>& shard);

/// The op, --input, --attr and --dtype.
void declare_call_files(OptionSet& options, std::string& op, CallFiles& files);

}  // namespace opconform
