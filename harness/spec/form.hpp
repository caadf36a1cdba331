#pragma once

#include <map>
#include <set>

#include "harness/spec/attribute.hpp"

namespace opconform {

/// The extents that a form's symbols stand for: one for "n", any number for a run such as "...".
using Binding = std::map<std::string, Shape>;

/// A run is a symbol that stands for any number of extents, such as "..." or "...a".
inline bool is_run(const std::string& symbol) { return symbol.starts_with("..."); }

/// One entry of a symbolic shape: a run of extents, or arithmetic such as "g*c" or "n/2+1" that
/// is worked out from left to right. Inside arithmetic, a run stands for its product.
class Dimension {
 public:
  explicit Dimension(const JsonNode& node);

  [[nodiscard]] Shape extents(const Binding& binding) const;
  [[nodiscard]] std::vector<std::string> symbols() const;
  [[nodiscard]] bool is(const std::string& symbol) const {
    return terms_.size() == 1 && terms_[0].symbol == symbol;
  }

 private:
  struct Term {
    char operation;
    std::string symbol;
    int64_t number;
  };
  std::vector<Term> terms_;
};

using SymbolicShape = std::vector<Dimension>;

Shape extents_of(const SymbolicShape& shape, const Binding& binding);

/// A value for an attribute that depends on a form's symbols.
struct AttributeTemplate {
  std::optional<AttributeValue> literal;
  /// For "@n": the symbol whose axis in the first input is meant.
  std::string axis_of;
  SymbolicShape dimensions;
};

/// A form is one way in which the shapes and attributes of an op fit together, such as [m, k] and
/// [k, n] for a matrix product. It is one item of a spec's "shapes".
struct Form {
  struct Operand {
    size_t input;
    SymbolicShape shape;
    /// Set if the form gives the input another of its dtypes than the first.
    std::optional<DType> dtype;
  };
  /// In call order. An optional input may be missing, and a variadic one repeats.
  std::vector<Operand> operands;
  std::map<std::string, std::vector<AttributeTemplate>> attributes;
  /// Symbols that take only these extents.
  std::map<std::string, Shape> extents;
  std::set<std::string> nonempty;
  /// The run "..." may be broadcast between the operands.
  bool broadcast = false;

  /// Symbols that only attributes use.
  std::vector<std::string> free_symbols;

  /// The symbols that the operands use, each once and in order, then the free ones.
  [[nodiscard]] std::vector<std::string> symbols() const;
};

struct Spec;
Form read_form(const Spec& spec, const JsonNode& node);
SymbolicShape read_symbolic_shape(const JsonNode& node);

}  // namespace opconform
