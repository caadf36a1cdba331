#pragma once

#include "harness/case/layout.hpp"
#include "harness/spec/spec.hpp"

namespace opconform {

/// A named way to fill a tensor. data/values.cpp lists the patterns.
struct Values {
  std::string pattern = "ordinary";
  std::vector<Literal> arguments;
  /// Another draw gives other data of the same pattern.
  int64_t draw = 0;

  bool operator==(const Values& other) const;
};

/// One input of a call: its type, how it is filled, and how it lies in memory.
struct Operand : TensorType {
  Values values;
  Layout layout;
  /// In a backward case: the device is asked for this input's gradient.
  bool wanted = false;

  bool operator==(const Operand&) const = default;
};

/// The description of one call. It holds no data; data/inputs.hpp makes that from it and a seed.
struct CallCase {
  /// As in Call: an absent optional input is empty, and a variadic one is flattened.
  std::vector<std::optional<Operand>> inputs;
  Attributes attributes;
  Values cotangent_values;
  Layout cotangent_layout;
  Layout result_layout;
  /// Set if the first output is asked for in a wider dtype, from the spec's `wide_results`.
  std::optional<DType> result_dtype;
  /// How many times the operands are stacked: see generate/stacks.hpp.
  int64_t copies = 1;

  bool operator==(const CallCase&) const = default;

  /// The call with placeholders for inputs, enough for shape inference.
  [[nodiscard]] Call signature() const;
};

/// What a group of cases tests: one op, in one dtype and direction. A cell is one subject on one
/// device in one mode.
struct Subject {
  const Spec* spec = nullptr;
  DType dtype = DType::float32;
  Direction direction = Direction::forward;

  bool operator==(const Subject&) const = default;

  [[nodiscard]] bool is_graph() const { return spec->all_graphs != nullptr; }
  /// Each graph has a spec of its own, but all of one dtype and direction share their cells.
  [[nodiscard]] Subject of_cell() const {
    return {is_graph() ? spec->all_graphs : spec, dtype, direction};
  }
};

/// The subjects of an op, in the order in which runs and listings take them.
std::vector<Subject> subjects_of(const Spec& spec);

/// Whether its inputs or outputs are complex.
bool involves_complex(const Subject& subject);

/// How a device runs a call: op by op, or by compiling it first.
enum class Mode : uint8_t { eager, graph };

inline std::string name_of(Mode mode) { return mode == Mode::eager ? "eager" : "graph"; }

/// The kinds of shape that tend to break a kernel as a group.
enum class ShapeClass { plain, scalar, empty, strided, large };
inline constexpr int64_t kLargeElements = 4096;

/// A distinct call of a model, which one or more cases stand for.
struct CallOfModel {
  /// Of its case with exact shapes and ordinary values.
  std::string id;
  std::set<std::string> modules;
};

/// What the verdict of a case says about the call of a model that it stands for.
enum class Significance : uint8_t { verifies, can_refute, only_if_wrong };

struct CheckedGraph;

/// One test: a call, or a few calls that a device runs in order. Its id and a seed rebuild it.
struct Case {
  Subject subject;
  /// The name of a literal case, which is one that a spec spells out. Empty for the others.
  std::string name;
  /// The device must refuse it.
  bool invalid = false;
  std::vector<CallCase> calls;
  std::string id;
  /// The generator that made it first. Empty for a literal case, and for one that was made from an
  /// id.
  std::string_view generator;
  /// Null unless the case comes from a workload.
  std::shared_ptr<const CallOfModel> of_model;
  Significance significance = Significance::verifies;
  /// Set for a graph. It owns the subject's spec, and the calls follow from it.
  std::shared_ptr<const CheckedGraph> graph;

  /// The number of elements in all inputs of all calls. An op without inputs counts its first
  /// output.
  [[nodiscard]] int64_t elements() const;
  [[nodiscard]] ShapeClass shape_class() const;
};

/// Whether this input is repeated in a call with several `copies`. Inputs that have the rank of the
/// spec's `cell_input` are, and the others are shared.
bool is_stacked(const Spec& spec, const CallCase& call, size_t input);

/// False if the call asks for its result in place of an input that the op cannot overwrite. The
/// call must be valid.
bool fits_in_place(const Subject& subject, const CallCase& call);

/// About how long a valid call takes to prepare, run and judge, in elements.
int64_t cost_of(const Spec& spec, const CallCase& call);

inline constexpr int64_t kMultiplyAddsPerBulkElement = 128;

/// As cost_of, for calls that are large enough for matrix products to run at full speed.
int64_t bulk_cost_of(const Spec& spec, const CallCase& call);

/// A call of a random op, once with each of `count` consecutive seeds from its own on.
std::vector<CallCase> with_next_seeds(const CallCase& call, size_t count);

/// An input with ordinary values and a dense layout.
Operand plain_operand(const Subject& subject, size_t input, Shape shape);

/// Puts `operand` where the spec's input number `input` belongs.
void append_operand(const Spec& spec, size_t input, Operand operand, CallCase& call);

}  // namespace opconform
