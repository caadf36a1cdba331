#pragma once

#include <filesystem>

#include "harness/spec/form.hpp"
#include "reference/op.hpp"

namespace opconform {

enum class Direction { forward, backward };

inline std::string name_of(Direction direction) {
  return direction == Direction::forward ? "forward" : "backward";
}

enum class Role {
  data,
  condition,
  /// Positions along the `axis` attribute in the first input.
  index
};

/// Values that have no defined result, and so are never generated.
enum class Avoid { nothing, integer_division_faults, unrepresentable_casts };

struct InputSpec {
  std::string name;
  Role role = Role::data;
  /// Empty if the input has the cell's dtype.
  std::vector<DType> dtypes;
  /// Dtypes that it has only for devices that claim them, such as float32 weights for float16 data.
  std::vector<DType> mixed_dtypes;
  bool differentiable = false;
  bool optional = false;
  bool variadic = false;
  /// Where the op has a real value. Ordinary data stays inside.
  double lowest = -kInfinity;
  double highest = kInfinity;
  /// Ordinary data is half zeros.
  bool sparse = false;
  Avoid avoid = Avoid::nothing;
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

enum class Generator {
  shapes,
  degenerate,
  broadcasts,
  lengths,
  values,
  bit_patterns,
  layouts,
  operands,
  history
};

/// The names that specs use, in the order of the enum.
const std::vector<std::string>& generator_names();

struct Spec {
  std::string name;
  std::string family;
  std::string summary;
  std::string equals;
  std::filesystem::path file;
  const Op* op = nullptr;

  std::vector<InputSpec> inputs;
  std::vector<std::string> outputs;
  std::vector<AttributeSpec> attributes;
  /// The first data input, whose dtype names a cell, and the dtypes that it takes.
  size_t cell_input = 0;
  std::vector<DType> dtypes;

  /// The figures that this spec gives, and those of the whole catalogue with these on top.
  std::map<std::string, double> own_ulps;
  UlpFigures figures;
  bool whole_range = false;
  std::vector<double> hard_points;

  std::vector<Form> forms;
  std::vector<Generator> generators;
  std::vector<LiteralCase> literal_cases;

  [[nodiscard]] const AttributeSpec* attribute(std::string_view attribute_name) const;
  /// The declared input that an input of a call belongs to.
  [[nodiscard]] const InputSpec& input_at(size_t position) const {
    return inputs[std::min(position, inputs.size() - 1)];
  }
  /// As in "x" or "xs[2]".
  [[nodiscard]] std::string input_name(size_t position) const;
  [[nodiscard]] DType default_dtype(const InputSpec& input, DType cell) const {
    return input.dtypes.empty() ? cell : input.dtypes.front();
  }
  [[nodiscard]] bool has_cell(DType dtype, Direction direction) const;
  [[nodiscard]] Precision precision(DType dtype, Relaxations relaxations = {}) const {
    return {dtype, &figures, whole_range, relaxations};
  }
};

}  // namespace opconform
