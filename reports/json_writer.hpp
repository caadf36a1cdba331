#pragma once

#include "reports/model.hpp"

/// Puts JSON together as text. A tree of values would be slower to compile, and to build for each
/// of a journal's millions of lines.
namespace opconform {

std::string json_string(std::string_view text);
std::string json_number(double value);

/// JSON has no infinity, so a huge number stands for it.
double finite_for_json(double value);
/// Finite, and with three decimals.
double rounded_for_json(double value);

/// `json_of` gives an item's text.
template <class Items, class JsonOf>
std::string json_array(const Items& items, const JsonOf& json_of) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() == 1 ? "" : ",").append(json_of(item));
  return text += ']';
}

/// An array in a document, with a line per item. That lets diff and grep work on the file.
template <class Items, class JsonOf>
std::string json_lines(const Items& items, const JsonOf& json_of) {
  std::string text = "[";
  for (const auto& item : items)
    text.append(text.size() == 1 ? "\n    " : ",\n    ").append(json_of(item));
  return text += items.empty() ? "]" : "\n  ]";
}

class JsonObject {
 public:
  /// On one line.
  JsonObject() = default;
  /// A whole file, with a line per member. It begins with its format and version.
  static JsonObject document(std::string_view format);

  /// `json` is the value's text.
  void add(std::string_view key, std::string_view json);
  [[nodiscard]] std::string text() const;

 private:
  std::string members_;
  bool is_document_ = false;
};

/// An object that begins with the fields that name a cell.
JsonObject json_object_for(const CellKey& cell);

}  // namespace opconform
