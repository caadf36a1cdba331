#include "harness/spec/catalogue.hpp"

#include <fmt/format.h>
#include <strings.h>

#include "harness/spec/literal_reader.hpp"
#include "harness/spec/names.hpp"
#include "harness/spec/step_reader.hpp"
#include "reports/extensions.hpp"
#include "text/digest.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFamiliesFile = "families.json";
constexpr std::string_view kSchemaFile = "schema.json";

struct Entry {
  SpecSource source;
  Spec spec;
};

/// Lets every spec be read before the first bad one ends the run.
class Problems {
 public:
  template <class Body>
  void collect(Body&& body) {
    try {
      body();
    } catch (const InputError& error) {
      if (std::ranges::count(lines_, error.what()) == 0) lines_.emplace_back(error.what());
    }
  }

  void throw_if_any() const {
    if (!lines_.empty()) throw InputError(fmt::format("{}", fmt::join(lines_, "\n")));
  }

 private:
  std::vector<std::string> lines_;
};

/// A user's own families, beside the spec or a folder up, come before the built-in ones.
std::vector<JsonNode> family_tables_for(const fs::path& spec, const JsonNode& builtin) {
  std::vector<JsonNode> tables;
  const fs::path folder = fs::absolute(spec).parent_path();
  for (const fs::path& file : {folder / kFamiliesFile, folder.parent_path() / kFamiliesFile}) {
    if (fs::exists(file)) tables.push_back(JsonNode::read(file));
  }
  tables.push_back(builtin);
  return tables;
}

std::vector<std::string> names_in(const std::map<std::string, Entry>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& named : entries) names.push_back(named.first);
  return names;
}

const Entry& base_of(const SpecSource& extension, const std::map<std::string, Entry>& entries) {
  const auto base = entries.find(extension.base_name());
  if (base == entries.end()) {
    extension.at("name").fail("a name with a dot extends the op before the dot: " +
                              unknown_name("op", extension.base_name(), names_in(entries)));
  }
  return base->second;
}

/// Reads a spec's steps, after those of the specs that they name. `path` leads to this spec.
void link_steps(Entry& entry, std::map<std::string, Entry>& entries,
                std::vector<std::string> path) {
  if (!entry.spec.composed || entry.spec.op->infer) return;
  path.push_back(entry.spec.name);
  const auto linked = [&](const JsonNode& op) -> const Spec& {
    const std::vector<std::string> names = names_in(entries);
    const std::string& name = names[op.choice("op", names)];
    if (const auto first = std::ranges::find(path, name); first != path.end()) {
      op.fail(fmt::format("the steps form a cycle: {} -> {}", fmt::join(first, path.end(), " -> "),
                          name));
    }
    link_steps(entries.at(name), entries, path);
    return entries.at(name).spec;
  };
  read_steps(entry.source, linked, entry.spec);
}

std::unique_ptr<Spec> spec_of_all_graphs(const Spec& add, const UlpFigures& figures) {
  static const Op op{.name = std::string(kGraphOp)};
  auto spec = std::make_unique<Spec>(Spec{
      .name = op.name,
      .family = op.name,
      .summary = "Several ops that feed one another.",
      .is_builtin = true,
      .op = &op,
      .sum_of_gradients = &add,
      .inputs = {{.name = "inputs", .differentiable = true, .variadic = true}},
      .outputs = {"outputs"},
      .dtypes = {DType::int32, DType::float16, DType::bfloat16, DType::float32, DType::float64},
      .figures = figures});
  spec->all_graphs = spec.get();
  return spec;
}

}  // namespace

std::vector<fs::path> json_files_in(const fs::path& path) {
  if (!fs::exists(path)) throw InputError(single_line(path.string()) + ": no such file or folder");
  std::vector<fs::path> files;
  const auto consider = [&](const fs::path& file) {
    if (file.filename() != kFamiliesFile && file.filename() != kSchemaFile) files.push_back(file);
  };
  if (!fs::is_directory(path)) {
    consider(path);
    return files;
  }
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() &&
               strcasecmp(entry->path().extension().c_str(), ".json") == 0) {
      consider(entry->path());
    }
  }
  if (files.empty()) throw InputError(path.string() + ": holds no .json file");
  std::ranges::sort(files);
  return files;
}

Catalogue::Catalogue(const fs::path& builtin, const std::vector<fs::path>& extra) {
  const JsonNode families = JsonNode::read(builtin / kFamiliesFile);
  std::map<std::string, Entry> entries;
  std::set<fs::path> seen;
  Problems problems;
  const auto add = [&](SpecSource source, bool is_builtin) {
    if (!source.base_name().empty()) source.inherit_from(base_of(source, entries).source);
    Entry entry{source, read_spec(source)};
    entry.spec.is_builtin = is_builtin;
    if (const auto earlier = entries.find(source.name()); earlier != entries.end()) {
      if (earlier->second.spec.is_builtin == is_builtin)
        source.at("name").fail(earlier->second.spec.file.string() + " has this name too");
      replaced_.push_back(source.name());
    }
    entries.insert_or_assign(source.name(), std::move(entry));
  };
  // A base is read before its extensions. So a built-in extension keeps its built-in base, whatever
  // a user puts in that one's place.
  const auto add_all = [&](const std::vector<fs::path>& paths, bool is_builtin) {
    std::multimap<int64_t, SpecSource> by_dots;
    for (const fs::path& path : paths) {
      for (const fs::path& file : json_files_in(path)) {
        problems.collect([&] {
          if (!extra.empty() && !seen.insert(fs::canonical(file)).second) return;
          const SpecSource source(
              file, is_builtin ? std::vector{families} : family_tables_for(file, families));
          by_dots.emplace(std::ranges::count(source.name(), '.'), source);
        });
      }
    }
    for (const auto& next : by_dots) problems.collect([&] { add(next.second, is_builtin); });
  };

  // A function's figure comes from the built-in spec that gives it, unless a user's replaces that.
  UlpFigures figures;
  const auto take_figures = [&] {
    for (const auto& [name, entry] : entries) {
      for (const auto& [function, ulps] : entry.spec.own_ulps) {
        if (entry.spec.is_builtin || function == name) figures.set(function, ulps);
      }
    }
  };
  add_all({builtin}, true);
  take_figures();
  add_all(extra, false);
  take_figures();
  problems.throw_if_any();
  for (auto& named : entries) problems.collect([&] { link_steps(named.second, entries, {}); });
  problems.throw_if_any();

  for (auto& named : entries) {
    Entry& entry = named.second;
    entry.spec.figures = figures;
    for (const auto& [function, ulps] : entry.spec.own_ulps) entry.spec.figures.set(function, ulps);
    problems.collect([&] {
      read_updates(entry.source, entry.spec);
      read_outputs_without_gradient(entry.source, entry.spec);
      entry.spec.literal_cases = read_literal_cases(entry.source, entry.spec);
    });
    specs_.push_back(std::move(entry.spec));
    digest_ = opconform::digest(digest_ + entry.source.canonical());
  }
  problems.throw_if_any();
  if (find(kGraphOp) == nullptr && find("add") != nullptr)
    graphs_ = spec_of_all_graphs(at("add"), figures);
}

std::vector<const Spec*> Catalogue::testable() const {
  std::vector<const Spec*> all;
  all.reserve(specs_.size() + 1);
  for (const Spec& spec : specs_) all.push_back(&spec);
  if (graphs_) all.push_back(graphs_.get());
  return all;
}

std::vector<std::string> Catalogue::testable_names() const {
  std::vector<std::string> names = names_of(specs_);
  if (graphs_) names.push_back(graphs_->name);
  return names;
}

const Spec* Catalogue::find(std::string_view name) const {
  const auto found = std::ranges::find(specs_, name, &Spec::name);
  return found == specs_.end() ? nullptr : &*found;
}

const Spec& Catalogue::at(std::string_view name) const {
  if (const Spec* spec = find(name)) return *spec;
  throw InputError(unknown_name("op", name, names_of(specs_)));
}

}  // namespace opconform
