#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reference/tensor.hpp"

namespace opconform {

using Null = std::monostate;
using AttributeValue =
    std::variant<Null, bool, int64_t, double, std::string, std::vector<int64_t>, DType>;

/// Named values, in the order in which they were first set.
class Attributes {
 public:
  using Entry = std::pair<std::string, AttributeValue>;

  void set(std::string_view name, AttributeValue value);
  [[nodiscard]] const AttributeValue* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  [[nodiscard]] bool is_null(std::string_view name) const {
    return std::holds_alternative<Null>(at(name));
  }
  [[nodiscard]] bool flag(std::string_view name) const { return get<bool>(name); }
  [[nodiscard]] int64_t integer(std::string_view name) const { return get<int64_t>(name); }
  [[nodiscard]] double real(std::string_view name) const { return get<double>(name); }
  [[nodiscard]] const std::string& text(std::string_view name) const {
    return get<std::string>(name);
  }
  [[nodiscard]] const Shape& integers(std::string_view name) const { return get<Shape>(name); }
  [[nodiscard]] DType dtype(std::string_view name) const { return get<DType>(name); }

  /// NaN equals NaN here, so that a call equals itself.
  bool operator==(const Attributes& other) const;

 private:
  [[nodiscard]] const AttributeValue& at(std::string_view name) const;

  template <class Value>
  [[nodiscard]] const Value& get(std::string_view name) const {
    if (const auto* value = std::get_if<Value>(&at(name))) return *value;
    throw std::runtime_error("attribute \"" + std::string(name) +
                             "\" has the wrong type for this reference");
  }

  std::vector<Entry> entries_;
};

/// Which tensors of a call are random: their elements were drawn independently of all else, from
/// one distribution that is symmetric about zero. Long sums of such elements have far tighter
/// bounds.
class RandomOperands {
 public:
  bool cotangents = false;

  void add_input(size_t index) { inputs_ |= bit(index); }
  [[nodiscard]] bool has_input(size_t index) const { return (inputs_ & bit(index)) != 0; }

 private:
  static uint64_t bit(size_t index) { return index < 64 ? uint64_t{1} << index : 0; }

  uint64_t inputs_ = 0;
};

/// The arguments of an op. An absent optional input is empty; a variadic one comes last, flattened.
struct Call {
  std::vector<std::optional<Tensor>> inputs;
  Attributes attributes;
  /// The first output's dtype, if a contraction is asked for a wider one than its inputs have.
  std::optional<DType> result_dtype;
  RandomOperands random;

  [[nodiscard]] bool has(size_t index) const { return index < inputs.size() && inputs[index]; }
  /// Throws InvalidCall if the input is absent.
  [[nodiscard]] const Tensor& input(size_t index) const {
    if (!has(index)) throw_missing(index);
    return *inputs[index];
  }

 private:
  [[noreturn]] static void throw_missing(size_t index);
};

}  // namespace opconform
