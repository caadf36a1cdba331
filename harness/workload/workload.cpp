#include "harness/workload/workload.hpp"

#include <fmt/format.h>

#include "harness/case/case_id.hpp"
#include "harness/data/recorded_values.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/generate/traits.hpp"
#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "text/digest.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

constexpr int64_t kWorkloadVersion = 1;
constexpr int64_t kMostOccurrences = int64_t{1} << 40;

/// What the file says of a tensor, before the catalogue has a say.
struct TracedTensor {
  std::string dtype;
  Shape shape;
  Placement placement;
  Values values;
  bool wanted = false;
};

Shape read_counts(const JsonNode& node) {
  Shape counts = node.integers();
  if (std::ranges::any_of(counts, [](int64_t count) { return count < 0; }))
    node.fail("expected numbers that are not negative");
  return counts;
}

int64_t read_count(const JsonNode& node, int64_t least, int64_t most) {
  if (node.integer() < least || node.integer() > most)
    node.fail(fmt::format("expected a number from {} to {}", least, most));
  return node.integer();
}

Placement read_placement(const JsonNode& node) {
  const auto strides = node.find("strides");
  const auto offset = node.find("offset");
  return {strides ? read_counts(*strides) : Shape{},
          offset ? read_count(*offset, 0, UINT16_MAX) : 0};
}

std::optional<Placement> placement_of(const JsonNode& call, const std::string& key) {
  const auto node = call.find(key);
  if (node) node->allow_keys({"strides", "offset"});
  return node ? std::optional(read_placement(*node)) : std::nullopt;
}

std::optional<TracedTensor> read_traced_tensor(const JsonNode& node) {
  if (node.is_null()) return std::nullopt;
  node.allow_keys({"dtype", "shape", "strides", "offset", "values", "wanted"});
  TracedTensor tensor{node.at("dtype").text(), read_counts(node.at("shape")), read_placement(node)};
  if (!tensor.placement.strides.empty() && tensor.placement.strides.size() != tensor.shape.size())
    node.at("strides").fail("expected a stride for each axis");
  if (const auto values = node.find("values")) {
    Layout none;
    const std::string text = values->text();
    values->located([&] { parse_trait(text, tensor.values, none); });
  }
  tensor.wanted = node.flag_of("wanted");
  return tensor;
}

/// A call as the file has it.
struct CallInFile {
  explicit CallInFile(const JsonNode& node)
      : op(node.at("op").text()), grad(placement_of(node, "grad")), out(placement_of(node, "out")) {
    if (const auto name = node.find("direction"))
      direction = static_cast<Direction>(name->choice("direction", {"forward", "backward"}));
    for (const JsonNode& input : node.items_of("inputs"))
      inputs.push_back(read_traced_tensor(input));
    if (const auto given = node.find("attributes")) attributes = given->members();
    if (const auto input = node.find("in_place"))
      in_place = read_count(*input, 0, std::ssize(inputs) - 1);
  }

  std::string op;
  Direction direction = Direction::forward;
  std::vector<std::optional<TracedTensor>> inputs;
  std::vector<std::pair<std::string, JsonNode>> attributes;
  std::optional<Placement> grad;
  std::optional<Placement> out;
  std::optional<int64_t> in_place;
};

void check_operand_dtypes(const Subject& subject, const CallCase& call) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const InputSpec& declared = subject.spec->input_at(i);
    if (!call.inputs[i]) continue;
    const DType dtype = call.inputs[i]->dtype;
    if (std::ranges::count(declared.dtypes_in(subject.dtype), dtype) == 0 &&
        std::ranges::count(declared.mixed_dtypes, dtype) == 0)
      throw InputError(fmt::format("{} in {} takes no {} {}", subject.spec->name,
                                   name_of(subject.dtype), name_of(dtype), declared.name));
  }
}

void place_results(const CallInFile& given, const Subject& subject, CallCase& call) {
  const Shape output = subject.spec->op->infer(call.signature())[0].shape;
  if (std::ranges::count(output, kDataDependent) != 0) return;
  if (given.grad) call.cotangent_layout = layout_of(*given.grad, output);
  if (const Layout out = layout_of(given.out.value_or(Placement{}), output); !out.repeats())
    call.result_layout = out;
  if (given.in_place) call.result_layout = {Layout::in_place, *given.in_place};
  if (!fits_in_place(subject, call)) call.result_layout = {};
}

/// Throws InputError or InvalidCall if the catalogue has no such call.
Case case_of(const CallInFile& given, const Catalogue& catalogue) {
  const Spec& spec = catalogue.at(given.op);
  const bool is_variadic = !spec.inputs.empty() && spec.inputs.back().variadic;
  if (given.inputs.size() > spec.inputs.size() && !is_variadic)
    throw InputError(fmt::format("{} takes {} inputs", spec.name, spec.inputs.size()));
  CallCase call;
  call.inputs.resize(std::max(given.inputs.size(), spec.inputs.size()));
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (i >= given.inputs.size() || !given.inputs[i]) {
      if (spec.input_at(i).optional) continue;
      throw InputError(fmt::format(R"(the input "{}" is missing)", spec.input_name(i)));
    }
    const TracedTensor& tensor = *given.inputs[i];
    check_shape_limits(tensor.shape, kMaxElementsOfLarge);
    call.inputs[i] = {{parse_dtype(tensor.dtype), tensor.shape},
                      tensor.values,
                      layout_of(tensor.placement, tensor.shape),
                      tensor.wanted};
  }
  for (const auto& [name, value] : given.attributes) {
    const AttributeSpec* attribute = spec.attribute(name);
    if (attribute == nullptr)
      throw InputError(unknown_name("attribute", name, names_of(spec.attributes)));
    call.attributes.set(name, read_attribute(*attribute, value));
  }
  call.attributes = with_defaults(spec.attributes, call.attributes);
  const Subject subject{&spec, spec.cell_of(call.signature()), given.direction};
  check_operand_dtypes(subject, call);
  place_results(given, subject, call);
  return checked_case({.subject = subject, .calls = {std::move(call)}});
}

double arithmetic_of(const Case& test) {
  const Op& op = *test.subject.spec->op;
  const CallCase& call = test.calls.front();
  if (op.moves_data || op.name == "cast" || op.name == "full") return 0;
  const bool is_backward = test.subject.direction == Direction::backward;
  const Call signature = call.signature();
  if (op.work) return static_cast<double>(op.work(signature)) * (is_backward ? 2 : 1);
  int64_t elements = std::abs(element_count(op.infer(signature)[0].shape));
  for (const auto& input : signature.inputs)
    elements = std::max(elements, input ? input->count() : 0);
  return static_cast<double>(elements);
}

std::optional<CallCase> with_recorded_tensors(const JsonNode& node, const Case& exact) {
  const std::vector<JsonNode> names = node.items_of("recorded");
  CallCase call = exact.calls.front();
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].is_null()) continue;
    const std::string name = names[i].text();
    const bool is_cotangent = i + 1 == names.size();
    if (!is_cotangent && (i >= call.inputs.size() || !call.inputs[i]))
      names[i].fail("the call has no such input");
    Values& values = is_cotangent ? call.cotangent_values : call.inputs[i]->values = {};
    Layout none;
    names[i].located([&] {
      file_of_recorded(name);
      parse_trait(fmt::format("{}={}", kRecordedPattern, name), values, none);
    });
  }
  return call == exact.calls.front() ? std::nullopt : std::optional(call);
}

WorkloadCall read_occurrences(const JsonNode& node) {
  WorkloadCall call{.source = node.find("source") ? node.at("source").text() : node.at("op").text(),
                    .count = 1};
  if (const auto count = node.find("count")) call.count = read_count(*count, 1, kMostOccurrences);
  for (const JsonNode& module : node.items_of("modules")) call.modules.insert(module.text());
  for (const JsonNode& phase : node.items_of("phases"))
    static_cast<void>(phase.choice("phase", {"forward", "backward", "optimizer"}));
  return call;
}

TracedCall read_traced_call(const JsonNode& node, int64_t calls, const Catalogue& catalogue) {
  node.allow_keys({"source", "op", "direction", "inputs", "attributes", "grad", "out", "in_place",
                   "part", "count", "modules", "phases", "follows", "recorded"});
  const CallInFile given(node);
  TracedCall call{read_occurrences(node)};
  WorkloadCall& report = call.report;
  report.is_part = node.flag_of("part");
  if (const auto before = node.find("follows")) call.follows = read_count(*before, 0, calls - 1);
  try {
    call.exact = case_of(given, catalogue);
  } catch (const std::runtime_error& error) {
    report.reason = error.what();
    return call;
  }
  report.op = given.op;
  report.dtype = name_of(call.exact->subject.dtype);
  report.direction = name_of(given.direction);
  report.case_id = call.exact->id;
  report.arithmetic = arithmetic_of(*call.exact);
  call.recorded = with_recorded_tensors(node, *call.exact);
  return call;
}

TracedCall read_unmapped_call(const JsonNode& node) {
  node.allow_keys({"source", "reason", "elements", "count", "modules", "phases"});
  static_cast<void>(node.at("source"));
  WorkloadCall call = read_occurrences(node);
  call.reason = "not mapped: " + node.at("reason").text();
  if (const auto elements = node.find("elements"))
    call.arithmetic = static_cast<double>(read_count(*elements, 0, INT64_MAX));
  return {call};
}

void open_data(const JsonNode& node, const std::filesystem::path& workload) {
  const std::filesystem::path name = node.text();
  if (name != name.filename() || name.extension() != ".safetensors")
    node.fail("expected the name of a .safetensors file beside the workload");
  node.located([&] { open_recorded_tensors(workload.parent_path() / name); });
}

}  // namespace

Case checked_case(const Case& test) {
  return parse_case_of(*test.subject.spec, split_once(case_id(test), '/').second);
}

Workload read_workload(const std::filesystem::path& file, const Catalogue& catalogue) {
  if (file.extension() == ".onnx" || file.extension() == ".py")
    throw InputError(file.string() + ": this is no workload; `opconform trace` makes one of it");
  const JsonNode root = JsonNode::read(file, kLargestWorkloadMebibytes);
  static_cast<void>(root.at("format").choice("format", {std::string(kWorkloadFormat)}));
  root.allow_version(kWorkloadVersion);
  root.allow_keys({"$schema", "format", "version", "name", "made_with", "data", "left_out", "calls",
                   "unmapped"});
  if (const auto data = root.find("data")) open_data(*data, file);
  Workload workload{root.find("name") ? root.at("name").text() : file.stem().string(),
                    digest(root.canonical())};
  const std::vector<JsonNode> calls = root.at("calls").items();
  for (const JsonNode& call : calls)
    workload.calls.push_back(read_traced_call(call, std::ssize(calls), catalogue));
  for (const JsonNode& call : root.items_of("unmapped"))
    workload.calls.push_back(read_unmapped_call(call));
  if (workload.calls.empty()) root.at("calls").fail("the workload has no call");
  return workload;
}

}  // namespace opconform
