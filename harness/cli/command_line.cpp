#include "harness/cli/command_line.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <CLI/CLI.hpp>
#include <random>

#include "harness/input/secrets.hpp"
#include "harness/input/text.hpp"
#include "harness/input/typed_values.hpp"
#include "reports/plain_text.hpp"

namespace opconform {
namespace {

using Words = std::vector<std::string>;

size_t core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

uint64_t parse_seed(std::string_view option, const std::string& text) {
  if (const auto seed = parse_number<uint64_t>(text)) return *seed;
  if (text != "random")
    throw InputError(
        fmt::format(R"({}: expected a whole number or "random", found "{}")", option, text));
  const uint32_t seed = std::random_device()();
  fmt::print(stderr, "{} {}\n", option.substr(2), seed);
  return seed;
}

size_t parse_choice(std::string_view what, const std::string& text, const Words& names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw InputError(unknown_name(what, text, names));
  return found - names.begin();
}

/// The one of two names that a list holds, by its index. Empty if it holds both.
std::optional<size_t> parse_either(const std::string& what, const std::string& list,
                                   const Words& names) {
  std::set<size_t> chosen;
  for (const std::string& name : listed_items("--" + what, list))
    chosen.insert(parse_choice(what, name, names));
  return chosen.size() == 1 ? std::optional(*chosen.begin()) : std::nullopt;
}

/// As for make, -j may lack its number. The default, which is every core, then holds.
std::vector<const char*> without_bare_jobs(std::span<char*> words) {
  std::vector<const char*> kept;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool has_number = i + 1 < words.size() && parse_number<double>(words[i + 1]);
    if (std::string_view(words[i]) != "-j" || has_number) kept.push_back(words[i]);
  }
  return kept;
}

void note_secrets_of(const Conditions& conditions) {
  for (const std::string& device : conditions.devices) note_secrets_of_device(device);
  note_secret_command("launcher", conditions.launcher);
  note_secret_command("reset_command", conditions.reset_command);
}

/// One subcommand, and the groups of options that subcommands share.
class Command {
 public:
  Command(CLI::App& app, Arguments& arguments, const char* name, const char* summary)
      : app_(*app.add_subcommand(name, summary)), arguments_(arguments) {
    each("--specs", "DIR", "Add these specs; one with a built-in's name replaces it",
         [&](const std::string& path) { arguments.conditions.specs.emplace_back(path); });
  }

  CLI::App* operator->() { return &app_; }

  CLI::Option* one(const char* name, const char* value, const char* help,
                   const std::function<void(const std::string&)>& take) {
    return app_.add_option_function<std::string>(name, take, help)
        ->type_name(value)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  /// An option that may be repeated.
  CLI::Option* each(const char* name, const char* value, const char* help,
                    const std::function<void(const std::string&)>& take) {
    return app_
        .add_option_function<Words>(
            name, [take](const Words& words) { std::ranges::for_each(words, take); }, help)
        ->type_name(value)
        ->allow_extra_args(false);
  }

  /// An option that also takes several words in a row.
  void several(const char* name, const char* value, const char* help, Words& words) {
    app_.add_option(name, words, help)->type_name(value);
  }

  void subject(const char* name, const char* help) {
    app_.add_option(name, arguments_.subject, help)->required();
  }

  void dtypes(const char* help) {
    each("--dtype", "T,...", help,
         [&dtypes = arguments_.selection.dtypes](const std::string& list) {
           for (const std::string& name : listed_items("--dtype", list)) {
             const DType dtype = parse_dtype(name);
             if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
           }
         });
  }

  void mode() {
    one("--mode", "eager|graph", "Only this mode",
        [&selection = arguments_.selection](const std::string& name) {
          if (const auto only = parse_either("mode", name, {"eager", "graph"}))
            selection.mode = *only == 0 ? Mode::eager : Mode::graph;
        });
  }

  void cells() {
    Selection& selection = arguments_.selection;
    each("--op", "GLOB,...", "Only these ops", [&](const std::string& list) {
      std::ranges::move(listed_items("--op", list), std::back_inserter(selection.ops));
    });
    dtypes("Only these dtypes");
    one("--direction", "forward|backward", "Only this direction", [&](const std::string& name) {
      if (const auto only = parse_either("direction", name, {"forward", "backward"}))
        selection.direction = static_cast<Direction>(*only);
    });
  }

  void selection() {
    Selection& selection = arguments_.selection;
    cells();
    mode();
    each("--case", "ID", "Only these cases",
         [&](const std::string& id) { selection.case_ids.push_back(id); });
    one("--max-shapes", "N", "At most this many compilations per cell, for slow compilers",
        [&](const std::string& text) {
          selection.max_shapes = parse_number<size_t>(text).value_or(0);
          if (selection.max_shapes == 0)
            throw InputError(
                fmt::format(R"(--max-shapes: expected a positive whole number, found "{}")", text));
        });
    tier("How many cases (standard)");
  }

  void tier(const char* help) {
    one("--tier", "smoke|standard|deep", help,
        [&selection = arguments_.selection](const std::string& name) {
          selection.tier = static_cast<Tier>(parse_choice("tier", name, kTierNames));
        });
  }

  void devices() {
    Conditions& conditions = arguments_.conditions;
    each("--device", "NAME|PATH[:key=value,...]", "A device, with its options",
         [&](const std::string& device) {
           std::ranges::move(listed_devices(device), std::back_inserter(conditions.devices));
         });
    app_.add_option("--python", conditions.python, "The interpreter of Python devices (python3)")
        ->type_name("EXE");
    app_.add_option("--launcher", conditions.launcher, "A command to put in front of each worker")
        ->type_name("COMMAND");
  }

  void seed(const char* name, const char* help, uint64_t& seed) {
    one(name, "N|random", help,
        [name, &seed](const std::string& text) { seed = parse_seed(name, text); });
  }

  void count(const char* name, const char* help, size_t& number, int least, int most) {
    app_.add_option(name, number, help)
        ->type_name("N")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->check(CLI::Range(least, most).description(""));
  }

  void judging() {
    Conditions& conditions = arguments_.conditions;
    seed("--seed", "The seed of all data (0)", conditions.seed);
    each("--known", "FILE", "Known failures, beside those shipped with a plugin",
         [&](const std::string& file) { conditions.known_files.emplace_back(file); });
    app_.add_flag("--no-known", conditions.no_known,
                  "Ignore the known failures shipped with plugins");
    app_.add_flag("--strict", conditions.strict, "Ignore the relaxations that devices declare");
    seconds("--timeout", "The time limit of one call (60s)", conditions.timeouts.call_seconds);
    seconds("--compile-timeout", "The time limit of one compilation, and of loading a plugin (10m)",
            conditions.timeouts.compile_seconds);
  }

  void gates() {
    each("--require", "FILE", "Cells that must be verified",
         [&files = arguments_.requirement_files](const std::string& file) {
           files.emplace_back(file);
         });
    one("--record-known", "FILE",
        "Draft known-failures entries for the failures, and add them to this file",
        [&path = arguments_.conditions.recorded_file](const std::string& file) { path = file; });
  }

  void shard() {
    one("--shard", "I/N", "Only part I, from 0, of N; `report` merges the parts",
        [&shard = arguments_.shard](const std::string& text) {
          const auto [index, count] = split_once(text, '/');
          shard = {parse_number<int64_t>(index).value_or(-1),
                   parse_number<int64_t>(count).value_or(0)};
          if (shard->index < 0 || shard->index >= shard->count || shard->count > kMostShards)
            throw InputError(fmt::format(
                R"(--shard: expected I/N, with I from 0 to N - 1 and N at most {}, found "{}")",
                kMostShards, text));
        });
  }

  CLI::Option* paths(const char* name, const char* help) {
    return each(name, "", help,
                [&paths = arguments_.paths](const std::string& path) { paths.emplace_back(path); })
        ->allow_extra_args()
        ->required();
  }

  void call_from_files() {
    subject("OP", "An op");
    several("--input", "F.npy", "The inputs, in spec order; none skips an optional one",
            arguments_.inputs);
    several("--attr", "K=JSON", "Attributes", arguments_.attributes);
    dtypes("What files of raw bytes, or of integers as wide, hold: bfloat16 or a float8");
  }

  CLI::Option* folder(const char* name, const char* help, std::filesystem::path& path) {
    return one(name, "DIR", help, [&path](const std::string& text) { path = text; });
  }

 private:
  void seconds(const char* name, const char* help, double& limit) {
    one(name, "TIME", help, [name, &limit](const std::string& text) {
      limit = parse_duration(text).value_or(0);
      if (!(limit > 0))
        throw InputError(fmt::format(
            R"({}: expected a positive number of seconds, or a time such as 30s or 5m, found "{}")",
            name, text));
    });
  }

  CLI::App& app_;
  Arguments& arguments_;
};

using Handler = ExitCode (*)(const Arguments&);

std::map<std::string, Handler> define_commands(CLI::App& app, Arguments& arguments) {
  Command run(app, arguments, "run", "Run the suite, by default on every registered device");
  run.devices();
  run.selection();
  run.judging();
  run.gates();
  run.shard();
  run->add_flag("--resume", arguments.resume,
                "Go on with an unfinished run in --out, or else start afresh");
  run.count("-j,--jobs", "How many chunks to run at once (the core count)", arguments.jobs, 1,
            4096);
  run->add_option("--reset-command", arguments.conditions.reset_command,
                  "A shell command that may revive a lost device")
      ->type_name("COMMAND");
  run.folder("--out", "Where to write the reports (opconform-report)", arguments.out);

  Command list(app, arguments, "list", "List ops, devices, cells or cases");
  list->add_option("what", arguments.subject)
      ->required()
      ->check(CLI::IsMember({"ops", "devices", "cells", "cases"}));
  list->add_flag("--json", arguments.json, "As a JSON array of objects");
  list.devices();
  list.selection();

  Command describe(app, arguments, "describe",
                   "Show an op's signature, dtypes, accuracy and equivalent");
  describe.subject("OP", "An op");

  Command explain(app, arguments, "explain",
                  "Replay one case on one device, shrink it and diagnose it");
  explain.subject("CASE", "A case id");
  explain.devices();
  explain.mode();
  explain.judging();
  explain.folder("--save", "Save inputs, expected and actual values as .npy", arguments.save);

  Command power(app, arguments, "power",
                "Measure the suite against seeded faults and sound variants");
  power.cells();
  power.tier("deep: also try it on survivors; smoke: only that on the sound variants");
  power.seed("--seed", "The seed of all data (0)", arguments.conditions.seed);
  power.count("--faults", "How many generic faults to draw (1000)", arguments.generic_faults, 0,
              1'000'000);
  power.seed("--fault-seed", "The seed that they are drawn from (0)", arguments.fault_seed);
  power->add_flag("--no-named", arguments.no_named, "Leave out the named faults");
  power.count("--sound-seeds", "On how many seeds to run the sound variants (1)",
              arguments.sound_seeds, 0, 1'000'000);
  power.count("-j,--jobs", "How many faults to try at once (the core count)", arguments.jobs, 1,
              4096);
  power->add_flag("--json", arguments.json, "As JSON, with every fault");

  Command sweep(app, arguments, "sweep",
                "Try every bit pattern of a unary op's input: worst error, and error by magnitude");
  sweep.subject("OP", "A unary op, or a glob or list of them");
  sweep.devices();
  sweep.dtypes("These dtypes (float32); 64-bit ones are sampled");
  sweep.mode();
  sweep.several("--attr", "K=JSON", "Attributes (each choice in turn, and else the defaults)",
                arguments.attributes);
  sweep.judging();
  sweep.shard();
  // A block goes to its worker and back, and a core would idle at each handover.
  sweep->preparse_callback([&](size_t) { arguments.jobs += arguments.jobs / 2; });
  sweep.count("-j,--jobs", "How many blocks to run at once (three for every two cores)",
              arguments.jobs, 1, 4096);
  sweep.folder("--out", "Where to write sweep.json and sweep.html (opconform-report)",
               arguments.out);

  Command eval(app, arguments, "eval", "Compute the reference's outputs for inputs in .npy files");
  eval.call_from_files();
  eval.folder("--out", "Where to write 0.npy, 1.npy, ...", arguments.out)->required();

  Command check(app, arguments, "check", "Judge results that were computed elsewhere");
  check.call_from_files();
  check.several("--output", "F.npy", "The results, in spec order", arguments.outputs);
  check.each("--relaxation", "NAME,...", "Allow these relaxations", [&](const std::string& list) {
    arguments.relaxations = arguments.relaxations.with(parse_relaxations(list));
  });

  Command new_device(app, arguments, "new-device", "Write a working plugin project into ./NAME");
  new_device->remove_option(new_device->get_option("--specs"));
  new_device.subject("NAME", "The device's name");
  new_device.one("--lang", "c|cpp|python", "Its language (cpp)", [&](const std::string& language) {
    parse_choice("language", language, {"c", "cpp", "python"});
    arguments.language = language;
  });

  Command validate(app, arguments, "validate",
                   "Check specs, known-failures files, requirements files or reports");
  validate.paths("PATH", "Files, or folders of them");

  Command report(app, arguments, "report",
                 "Merge reports, of shards or of several machines, and render every format");
  report.paths("REPORT", "Each a report.json, or the folder of one");
  report.gates();
  report.folder("--out", "Where to write the reports (opconform-report)", arguments.out);

  Command diff(app, arguments, "diff", "List the regressions and fixes between two reports");
  diff->remove_option(diff->get_option("--specs"));
  diff.paths("REPORT", "The older report.json, then the newer")
      ->expected(2)
      ->allow_extra_args(false);
  diff->add_flag("--json", arguments.json, "As JSON, with every change");

  return {{"run", run_command},           {"list", list_command},
          {"describe", describe_command}, {"explain", explain_command},
          {"power", power_command},       {"eval", eval_command},
          {"check", check_command},       {"new-device", new_device_command},
          {"validate", validate_command}, {"sweep", sweep_command},
          {"report", report_command},     {"diff", diff_command}};
}

}  // namespace

ExitCode run_command_line(int argc, char** argv) {
  Arguments arguments{.installation = Installation::of_this_program(),
                      .jobs = core_count(),
                      .out = "opconform-report"};
  CLI::App app("Checks the tensor ops of device plugins against a double-precision reference.",
               "opconform");
  app.set_version_flag("--version", "opconform " OPCONFORM_VERSION);
  app.require_subcommand(1);
  const std::map<std::string, Handler> handlers = define_commands(app, arguments);
  if (argc > 1 && argv[1][0] != '-') {
    Words names;
    for (const auto& [name, handler] : handlers) names.push_back(name);
    parse_choice("command", argv[1], names);
  }
  try {
    const auto words = without_bare_jobs({argv, static_cast<size_t>(argc)});
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitCode>(app.exit(error));
    // The message quotes the arguments.
    app.exit(CLI::Error(error.get_name(), single_line(error.what()), error.get_exit_code()));
    return kBadInput;
  }
  note_secrets_of(arguments.conditions);
  return handlers.at(app.get_subcommands().front()->get_name())(arguments);
}

}  // namespace opconform
