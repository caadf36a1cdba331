#include "harness/spec/framework_names.hpp"

#include <map>

#include "framework_names_json.hpp"
#include "text/json_node.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

using OpsByName = std::map<std::string, std::vector<std::string>>;

const OpsByName& ops_by_name() {
  static const OpsByName table = [] {
    OpsByName read;
    for (const auto& [name, ops] : JsonNode::parse(kFrameworkNames, "op_names.json").members()) {
      for (const JsonNode& op : ops.items()) read[name].push_back(op.text());
    }
    return read;
  }();
  return table;
}

/// Without its overload, and without what marks an in-place or _foreach form.
std::string functional_aten_name(std::string_view name) {
  name = name.substr(0, name.find('.'));
  if (name.starts_with("_foreach_")) name.remove_prefix(std::size("_foreach_") - 1);
  if (name.starts_with("__i")) return "aten::__" + std::string(name.substr(3));
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return "aten::" + std::string(name);
}

}  // namespace

std::vector<std::string> ops_for_framework_name(const std::string& name) {
  std::string key = name;
  for (const std::string prefix : {"aten::", "aten.", "torch.ops.aten."}) {
    if (name.starts_with(prefix)) key = functional_aten_name(name.substr(prefix.size()));
  }
  const bool has_prefix = key.starts_with("aten::") || key.starts_with("onnx::");
  const auto found = ops_by_name().find(has_prefix ? key : "onnx::" + key);
  if (found != ops_by_name().end()) return found->second;
  if (!has_prefix) return {};
  std::vector<std::string> known;
  for (const auto& entry : ops_by_name()) known.push_back(entry.first);
  throw InputError(unknown_name("op", name, known));
}

std::vector<std::string> framework_names_of(const std::string& op, const std::string& prefix) {
  std::vector<std::string> names;
  for (const auto& [name, ops] : ops_by_name()) {
    if (name.starts_with(prefix) && ops.front() == op) names.push_back(name);
  }
  return names;
}

}  // namespace opconform
