#include "harness/cli/shared_options.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <random>

#include "harness/cli/typed_values.hpp"
#include "harness/secrets/secrets.hpp"
#include "harness/spec/dtype_names.hpp"
#include "text/glob.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

uint64_t parse_seed(std::string_view option, const std::string& text) {
  if (const auto seed = parse_number<uint64_t>(text)) return *seed;
  if (text != "random")
    throw InputError(
        fmt::format(R"({}: expected a whole number or "random", found "{}")", option, text));
  const uint32_t seed = std::random_device()();
  fmt::print(stderr, "{} {}\n", option.substr(2), seed);
  return seed;
}

/// Which of two names a list holds, as an index. Empty if it holds both.
std::optional<size_t> parse_either(const std::string& what, const std::string& list,
                                   const OptionSet::Words& names) {
  std::set<size_t> chosen;
  for (const std::string& name : listed_items("--" + what, list))
    chosen.insert(parse_choice(what, name, names));
  return chosen.size() == 1 ? std::optional(*chosen.begin()) : std::nullopt;
}

}  // namespace

size_t core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void declare_time_limit(OptionSet& options, const char* name, const char* help, double& limit) {
  options.one(name, "TIME", help, [name, &limit](const std::string& text) {
    limit = parse_duration(text).value_or(0);
    if (!(limit > 0))
      throw InputError(fmt::format(
          R"({}: expected a positive number of seconds, or a time such as 30s or 5m, found "{}")",
          name, text));
  });
}

void declare_specs(OptionSet& options, Paths& specs) {
  options.each("--specs", "DIR", "Add these specs; one with a built-in's name replaces it",
               [&](const std::string& path) { specs.emplace_back(path); });
}

void declare_devices(OptionSet& options, Conditions& conditions) {
  options.each("--device", "NAME|PATH[:key=value,...]", "A device, with its options",
               [&](const std::string& device) {
                 std::ranges::move(listed_devices(device), std::back_inserter(conditions.devices));
               });
  options.text("--python", "EXE", "The interpreter of Python devices (python3)", conditions.python);
  options.text("--launcher", "COMMAND", "A command to put in front of each worker",
               conditions.launcher);
  options.after_parsing([&] {
    for (const std::string& device : conditions.devices) note_secrets_of_device(device);
    note_secret_command("launcher", conditions.launcher);
    note_secret_command("reset_command", conditions.reset_command);
  });
}

void declare_judging(OptionSet& options, Conditions& conditions) {
  declare_seed(options, "--seed", "The seed of all data (0)", conditions.seed);
  options.each("--known", "FILE", "Known failures, beside those shipped with a plugin",
               [&](const std::string& file) { conditions.known_files.emplace_back(file); });
  options.flag("--no-known", "Ignore the known failures shipped with plugins", conditions.no_known);
  options.flag("--strict", "Ignore the relaxations that devices declare", conditions.strict);
  declare_time_limit(options, "--timeout", "The time limit of one call (60s)",
                     conditions.timeouts.call_seconds);
  declare_time_limit(options, "--compile-timeout",
                     "The time limit of one compilation, and of loading a plugin (10m)",
                     conditions.timeouts.compile_seconds);
}

void declare_seed(OptionSet& options, const char* name, const char* help, uint64_t& seed) {
  options.one(name, "N|random", help,
              [name, &seed](const std::string& text) { seed = parse_seed(name, text); });
}

void declare_dtypes(OptionSet& options, const char* help, std::vector<DType>& dtypes) {
  options.each("--dtype", "T,...", help, [&](const std::string& list) {
    for (const std::string& name : listed_items("--dtype", list)) {
      const DType dtype = parse_dtype(name);
      if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
    }
  });
}

void declare_mode(OptionSet& options, Selection& selection) {
  options.one("--mode", "eager|graph", "Only this mode", [&](const std::string& name) {
    if (const auto only = parse_either("mode", name, {"eager", "graph"}))
      selection.mode = *only == 0 ? Mode::eager : Mode::graph;
  });
}

void declare_tier(OptionSet& options, const char* help, Selection& selection) {
  options.one("--tier", "smoke|standard|deep", help, [&](const std::string& name) {
    selection.tier = static_cast<Tier>(parse_choice("tier", name, kTierNames));
  });
}

void declare_subjects(OptionSet& options, Selection& selection) {
  options.each("--op", "GLOB,...", "Only these ops, also by ATen or ONNX name",
               [&](const std::string& list) {
                 std::ranges::move(listed_items("--op", list), std::back_inserter(selection.ops));
               });
  declare_dtypes(options, "Only these dtypes", selection.dtypes);
  options.one("--direction", "forward|backward", "Only this direction",
              [&](const std::string& name) {
                if (const auto only = parse_either("direction", name, {"forward", "backward"}))
                  selection.direction = static_cast<Direction>(*only);
              });
}

void declare_workloads(OptionSet& options, const char* help, Paths& workloads) {
  options.each("--workload", "FILE|NAME", help, [&](const std::string& name) {
    const std::filesystem::path folder = Installation::of_this_program().workloads();
    if (std::filesystem::is_regular_file(name) || name.find_first_of("./") != std::string::npos) {
      workloads.emplace_back(name);
      return;
    }
    std::vector<std::string> shipped;
    for (const auto& file : json_files_in(folder)) shipped.push_back(file.stem());
    for (const std::string& pattern : listed_items("--workload", name)) {
      const size_t before = workloads.size();
      for (const std::string& one : shipped) {
        if (matches_glob(pattern, one)) workloads.push_back(folder / (one + ".json"));
      }
      if (workloads.size() == before)
        throw InputError(fmt::format("{}\nGive a file, or one of: {}",
                                     unknown_name("workload", pattern, shipped),
                                     fmt::join(shipped, ", ")));
    }
  });
}

void declare_graph_count(OptionSet& options, Selection& selection) {
  options.count("--graphs", "How many graphs each of their cells gets (by tier)", selection.graphs,
                1, 100'000);
}

void declare_selection(OptionSet& options, Selection& selection) {
  declare_workloads(options, "Only the calls of this model: a file from `trace`, or a shipped name",
                    selection.workloads);
  declare_subjects(options, selection);
  declare_mode(options, selection);
  options.each("--case", "ID", "Only these cases",
               [&](const std::string& id) { selection.case_ids.push_back(id); });
  options.one("--max-shapes", "N", "At most this many compilations per cell, for slow compilers",
              [&](const std::string& text) {
                selection.max_shapes = parse_number<size_t>(text).value_or(0);
                if (selection.max_shapes == 0)
                  throw InputError(fmt::format(
                      R"(--max-shapes: expected a positive whole number, found "{}")", text));
              });
  declare_graph_count(options, selection);
  declare_tier(options, "How many cases (standard)", selection);
}

void declare_shard(OptionSet& options, std::optional<Shard>& shard) {
  options.one(
      "--shard", "I/N", "Only part I, from 0, of N; `report` merges the parts",
      [&](const std::string& text) {
        const auto [index, count] = split_once(text, '/');
        shard = {parse_number<int64_t>(index).value_or(-1),
                 parse_number<int64_t>(count).value_or(0)};
        if (shard->index < 0 || shard->index >= shard->count || shard->count > kMostShards)
          throw InputError(fmt::format(
              R"(--shard: expected I/N, with I from 0 to N - 1 and N at most {}, found "{}")",
              kMostShards, text));
      });
}

void declare_call_files(OptionSet& options, std::string& op, CallFiles& files) {
  options.positional("OP", "An op", op);
  options.several("--input", "F.npy",
                  "The inputs, in spec order; none skips an optional one. Also F.npz[:NAME] and "
                  "F.safetensors[:NAME]",
                  files.inputs);
  options.several("--attr", "K=JSON", "Attributes", files.attributes);
  options.each("--dtype", "T,...",
               "What files of raw bytes, or of integers as wide, hold: bfloat16, or a dtype of a "
               "byte or less. INPUT=T is for one input",
               [&](const std::string& list) {
                 for (const std::string& item : listed_items("--dtype", list)) {
                   const size_t equals = item.find('=');
                   const DType dtype =
                       parse_dtype(item.substr(equals == std::string::npos ? 0 : equals + 1));
                   if (equals != std::string::npos)
                     files.input_dtypes[item.substr(0, equals)] = dtype;
                   else if (std::ranges::count(files.dtypes, dtype) == 0)
                     files.dtypes.push_back(dtype);
                 }
               });
}

}  // namespace opconform
