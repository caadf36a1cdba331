#include "harness/device/claims.hpp"

#include <fmt/format.h>

#include "harness/device/graph_claim.hpp"
#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "reference/numbers/declared_accuracy.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// Plugins separate with spaces, but commas are an easy slip.
std::vector<std::string> words_of(std::string list) {
  std::ranges::replace(list, ',', ' ');
  return split(list, ' ');
}

std::vector<DType> parse_dtypes(const std::string& list) {
  std::vector<DType> dtypes;
  for (const std::string& name : words_of(list)) dtypes.push_back(parse_dtype(name));
  return dtypes;
}

DeclaredFigure parse_figure(const std::string& item, FigureKind kind) {
  const auto [function, text] = split_once(item, '=');
  const std::vector<std::string>& known = declarable_functions();
  if (std::ranges::count(known, function) == 0) {
    std::vector<std::string> sorted = known;
    std::ranges::sort(sorted);
    throw InputError(fmt::format("{}: {}\nA figure can be declared for {}", name_of(kind),
                                 unknown_name("function", function, sorted),
                                 fmt::join(sorted, ", ")));
  }
  const std::optional<double> figure = parse_number<double>(text);
  if (!figure || !std::isfinite(*figure) || *figure < 0) {
    throw InputError(fmt::format(
        R"({}: the figure of {} must be a finite number that is not negative, such as {}, not "{}")",
        name_of(kind), function, kind == FigureKind::ulp ? "40" : "1e-4", excerpt(text)));
  }
  if (kind == FigureKind::absolute && function == known[kDivision])
    throw InputError("absolute_error: the error of div is relative; declare it with ulp");
  if (kind == FigureKind::absolute && *figure > kLargestDeclaredError) {
    throw InputError(fmt::format("absolute_error: the figure of {} is {}, and may be {} at most",
                                 function, *figure, kLargestDeclaredError));
  }
  return {function, kind, *figure};
}

}  // namespace

Relaxations with_figures(Relaxations relaxations, const wire::Figures& figures) {
  for (const FigureKind kind : {FigureKind::ulp, FigureKind::absolute}) {
    std::set<std::string> seen;
    for (const std::string& item :
         words_of(kind == FigureKind::ulp ? figures.ulp : figures.absolute_error)) {
      const DeclaredFigure figure = parse_figure(item, kind);
      if (!seen.insert(figure.function).second)
        throw InputError(fmt::format("{}: {} has two figures", name_of(kind), figure.function));
      relaxations = relaxations.with_figure(figure);
    }
  }
  return relaxations;
}

Relaxations parse_relaxations(const std::string& list) {
  Relaxations relaxations;
  for (const std::string& name : words_of(list)) {
    if (name == "declared_accuracy")
      throw InputError(
          "declared_accuracy cannot be named; declare figures with ulp or absolute_error");
    const auto relaxation = relaxation_named(name);
    if (!relaxation)
      throw InputError(
          unknown_name("relaxation", name, {kRelaxationNames.begin(), kRelaxationNames.end()}));
    relaxations = relaxations.with(*relaxation);
  }
  return relaxations;
}

Claim::Claim(const Spec& spec, const wire::Claim& given, uint32_t index, Relaxations of_device)
    : spec_(&spec),
      given_(given),
      index_(index),
      dtypes_(parse_dtypes(given.dtypes)),
      relaxations_(
          with_figures(of_device.with(parse_relaxations(given.relaxations)), given.figures)) {
  for (const std::string& item : split(given.operand_dtypes, ' ')) {
    const auto [input, dtypes] = split_once(item, '=');
    if (input == spec.outputs.front() && !spec.wide_results.empty()) {
      result_dtypes_ = parse_dtypes(dtypes);
      continue;
    }
    if (std::ranges::count(spec.inputs, input, &InputSpec::name) == 0)
      throw InputError(unknown_name("input", input, names_of(spec.inputs)));
    operand_dtypes_[input] = parse_dtypes(dtypes);
  }
  for (const std::string& item : split(given.attribute_values, ' ')) {
    const auto [name, values] = split_once(item, '=');
    const AttributeSpec* attribute = spec.attribute(name);
    if (attribute == nullptr)
      throw InputError(unknown_name("attribute", name, names_of(spec.attributes)));
    for (const std::string& value : split(values, ',')) {
      const bool is_item = attribute->is_list() && value != "null";
      attribute_values_[name].push_back(attribute_text(
          parse_attribute(is_item ? AttributeSpec{.name = name} : *attribute, value)));
    }
  }
}

Claim::Claim(const Spec& all_graphs, wire::Claim given, uint32_t index, Relaxations of_device,
             std::shared_ptr<const GraphClaim> graphs)
    : Claim(all_graphs,
            {.op = std::move(given.op),
             .dtypes = std::move(given.dtypes),
             .directions = given.directions,
             .modes = given.modes,
             .relaxations = std::move(given.relaxations),
             .features = given.features,
             .figures = std::move(given.figures)},
            index, of_device) {
  graphs_ = std::move(graphs);
}

bool Claim::covers(const Subject& subject, Mode mode) const {
  return subject.of_cell().spec == spec_ &&
         (given_.directions & abi_direction(subject.direction)) != 0 &&
         (given_.modes & abi_mode(mode)) != 0 && std::ranges::count(dtypes_, subject.dtype) != 0;
}

bool Claim::allows(const Operand& operand, const InputSpec& declared, DType cell) const {
  const auto named = operand_dtypes_.find(declared.name);
  const bool is_named = named != operand_dtypes_.end() && !named->second.empty();
  if (std::ranges::count(is_named ? named->second : declared.dtypes_in(cell), operand.dtype) == 0)
    return false;

  const Shape& shape = operand.shape;
  const auto within = [](int64_t value, int64_t least, int64_t most) {
    return value >= least && (most == 0 || value <= most);
  };
  const int64_t last = shape.empty() ? 1 : shape.back();
  return within(std::ssize(shape), given_.min_rank, given_.max_rank) &&
         std::ranges::all_of(shape,
                             [&](int64_t extent) {
                               return within(extent, given_.min_extent, given_.max_extent);
                             }) &&
         (given_.last_extent_multiple <= 0 || last % given_.last_extent_multiple == 0);
}

bool Claim::allows(const std::string& attribute, const AttributeValue& value) const {
  const auto limit = attribute_values_.find(attribute);
  if (limit == attribute_values_.end()) {
    const AttributeSpec* declared = spec_->attribute(attribute);
    const DType* dtype = std::get_if<DType>(&value);
    return declared == nullptr || std::ranges::count(declared->claimed_values, value) == 0 ||
           (dtype != nullptr && std::ranges::count(dtypes_, *dtype) != 0);
  }
  return std::ranges::all_of(split(attribute_text(value), ','), [&](const std::string& item) {
    return std::ranges::count(limit->second, item) != 0;
  });
}

bool Claim::selects(const Case& test) const {
  if (graphs_) return graphs_->selects(test);
  if (test.invalid && !has_feature(OC_VALIDATES)) return false;
  for (const CallCase& call : test.calls) {
    if (result_dtypes_.empty()
            ? call.result_dtype.has_value()
            : std::ranges::count(result_dtypes_, call.result_dtype.value_or(test.subject.dtype)) ==
                  0)
      return false;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (call.inputs[i] && !allows(*call.inputs[i], spec_->input_at(i), test.subject.dtype))
        return false;
    }
    for (const auto& [name, value] : call.attributes.entries()) {
      if (!allows(name, value)) return false;
    }
  }
  return true;
}

}  // namespace opconform
