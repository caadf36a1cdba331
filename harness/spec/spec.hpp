#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "harness/spec/form.hpp"
#include "harness/spec/index_rule.hpp"
#include "reference/op.hpp"

namespace opconform {

enum class Direction { forward, backward };

inline std::string name_of(Direction direction) {
  return direction == Direction::forward ? "forward" : "backward";
}

enum class Role {
  data,
  condition,
  /// Positions or counts, made by an IndexRule.
  index
};

/// Values that have no defined result, and so are never generated.
enum class Avoid {
  values_outside_domain,
  nan,
  integer_division_faults,
  unrepresentable_casts,
  shifts_outside_width,
  negative_integer_exponents,
  disorder,
  too_few_weights,
  rows_without_softmax
};

struct InputSpec {
  std::string name;
  Role role = Role::data;
  /// Empty if the input has the cell's dtype.
  std::vector<DType> dtypes;
  /// Dtypes that it has only for devices that claim them, such as float32 weights for float16 data.
  std::vector<DType> mixed_dtypes;
  /// Dtypes that it has besides the cell's, for every device.
  std::vector<DType> other_dtypes;
  bool differentiable = false;
  bool optional = false;
  bool variadic = false;
  /// The op's domain, where it has a real value. Ordinary data stays inside.
  double lowest = -kInfinity;
  double highest = kInfinity;
  /// Ordinary data is half zeros.
  bool sparse = false;
  std::set<Avoid> avoid;
  IndexRule index;
  /// For a paged cache: the block table. Slots that no sequence owns hold NaN.
  std::optional<size_t> paged_by;
  /// For bytes that hold ggml's blocks: the attribute that names their format.
  std::string ggml_format;

  [[nodiscard]] bool takes_any_value() const;
  /// The dtypes that it may have in a cell, unless a claim names its own.
  [[nodiscard]] std::vector<DType> dtypes_in(DType cell) const;
};

struct LiteralOperand {
  size_t input = 0;
  Shape shape;
  std::optional<DType> dtype;
  std::vector<Literal> data;
  std::vector<Literal> range;
};

/// A case that a spec spells out.
struct LiteralCase {
  std::string name;
  std::vector<DType> dtypes;
  std::vector<LiteralOperand> operands;
  Attributes attributes;
  bool invalid = false;
};

/// Where a step's attribute comes from: a value, or something of the fused op's call.
struct SameAsAttribute {
  std::string name;
};
struct DTypeOfInput {
  size_t input = 0;
};
struct FromSymbols {
  SymbolicShape dimensions;
  /// Of the step's attribute.
  bool is_list = false;
  bool is_real = false;
  /// Those of the fused op, which give the symbols their extents.
  std::vector<Form> forms;
};
using StepAttribute = std::variant<AttributeValue, SameAsAttribute, DTypeOfInput, FromSymbols>;

/// One step of a fused op. It names the op's inputs and the outputs of earlier steps.
struct StepSpec {
  std::string op;
  /// An empty name stands for an optional input that is left out.
  std::vector<std::string> inputs;
  /// Those that are missing take their defaults.
  std::vector<std::pair<std::string, StepAttribute>> attributes;
  std::vector<std::string> outputs;
};

/// For some inputs by name, or "grad" for the upstream gradient: a trait as a case id spells it.
using TraitsByInput = std::map<std::string, std::string>;

/// How models call an op.
struct ModelUse {
  /// Forms for large calls. Without any, the op's own forms serve.
  std::vector<Form> forms;
  /// Large extents that a symbol has in models.
  std::map<std::string, Shape> extents;
  /// Values that models have, or that keep the bound of a large call tight.
  std::vector<TraitsByInput> values;
  /// The large extents at which each of those is tried too.
  std::map<std::string, Shape> values_at;
  /// For the deep tier: the extents of one call of the first form, which no limit on cost holds
  /// back.
  std::map<std::string, Shape> deep;
  /// The layouts and mixed dtypes that models pass.
  std::vector<TraitsByInput> operands;
  /// Optional inputs that a call has whenever its form lists them.
  std::set<std::string> given;
  /// Case ids without the op's name, for the standard tier and for the deep one.
  std::vector<std::string> cases;
  std::vector<std::string> deep_cases;
  /// For a random op: cases with many draws, as ids without the op, the dtype and the direction.
  std::vector<std::string> draws;
};

/// An op as its JSON file describes it: its signature, dtypes, accuracy and shapes.
struct Spec {
  std::string name;
  /// For an extension such as "attention.window", the op that it extends. Otherwise empty.
  std::string base;
  std::string family;
  std::string summary;
  std::string equals;
  std::filesystem::path file;
  bool is_builtin = false;
  const Op* op = nullptr;
  /// For a fused op: its steps, and the op that they make.
  std::vector<StepSpec> steps;
  std::shared_ptr<Op> composed;
  /// Set in the spec of a graph, and in the one that stands for all graphs, to the latter.
  const Spec* all_graphs = nullptr;
  /// In that one: the op that adds up the gradients of a value with several readers.
  const Spec* sum_of_gradients = nullptr;

  std::vector<InputSpec> inputs;
  std::vector<std::string> outputs;
  /// The last output stands for any number of tensors.
  bool variadic_output = false;
  /// The outputs that are inputs, updated in place, and which inputs those are.
  std::map<size_t, size_t> updates;
  /// Float outputs for which a backward call has no upstream gradient, such as saved statistics.
  std::set<size_t> outputs_without_gradient;
  /// For a cell's dtype, a wider one in which a claim may ask for the first output.
  std::map<DType, DType> wide_results;
  std::vector<AttributeSpec> attributes;
  /// The input whose dtype names a cell, and the dtypes that it takes: the first data input, or
  /// else the first. Without inputs, the attribute `dtype` names the cell.
  size_t cell_input = 0;
  std::vector<DType> dtypes;

  /// The ULP figures that this spec gives, and those of the whole catalogue with these on top.
  std::map<std::string, double> own_ulps;
  UlpFigures figures;
  /// Where the figures that this spec gives come from.
  std::string ulp_source;
  /// Forward is tested over the dtype's whole range, and not just from 2^-30 to 2^30.
  bool whole_range = false;
  /// Inputs near which the op is hard to get right.
  std::vector<double> hard_points;

  std::vector<Form> forms;
  ModelUse models;
  /// The same for backward calls, which may have forms and operands of their own.
  ModelUse training;
  /// The names of the generators that apply. Without a list, all do.
  std::optional<std::vector<std::string>> generators;
  std::vector<LiteralCase> literal_cases;

  [[nodiscard]] bool is_extension() const { return !base.empty(); }
  /// Fails at `where`, with a suggestion, unless the op has an input of this name.
  void require_input(const std::string& input_name, const JsonNode& where) const;
  [[nodiscard]] const AttributeSpec* attribute(std::string_view attribute_name) const;
  /// The declared input that an input of a call belongs to.
  [[nodiscard]] const InputSpec& input_at(size_t position) const {
    return inputs[std::min(position, inputs.size() - 1)];
  }
  [[nodiscard]] bool is_updated(size_t input) const;
  /// As in "x" or "xs[2]".
  [[nodiscard]] std::string input_name(size_t position) const;
  [[nodiscard]] std::string output_name(size_t position) const;
  [[nodiscard]] DType cell_of(const Call& call) const;
  /// Without inputs, sets the attribute `dtype` to the cell's.
  [[nodiscard]] Attributes in_cell(Attributes attributes, DType cell) const;
  [[nodiscard]] DType default_dtype(const InputSpec& input, DType cell) const {
    return input.dtypes.empty() ? cell : input.dtypes.front();
  }
  [[nodiscard]] const ModelUse& models_in(Direction direction) const {
    return direction == Direction::backward ? training : models;
  }
  [[nodiscard]] bool has_cell(DType dtype, Direction direction) const;
  [[nodiscard]] Precision precision(DType dtype, Relaxations relaxations = {}) const {
    return {component_type(dtype), &figures, whole_range, relaxations};
  }
};

struct Step;

/// The op as a step of a composition, without its operands.
Step as_step(const Spec& spec);

}  // namespace opconform
