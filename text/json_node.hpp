#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "text/input_error.hpp"

namespace opconform {

/// A number as a user wrote it. Wide enough for every int64 and every double.
using Literal = long double;

/// A value in a user's JSON that knows where it came from. Every accessor throws an InputError
/// of the form "file: pointer: cause".
class JsonNode {
 public:
  /// Comments and a byte-order mark are allowed; duplicate keys are not.
  static JsonNode read(const std::filesystem::path& file, size_t most_mebibytes = 16);
  static JsonNode parse(const std::string& text, std::string source);
  static JsonNode parse(const std::string& text, std::string source, size_t most_mebibytes);

  [[noreturn]] void fail(const std::string& cause) const;

  /// Runs `body`, and gives any error that it throws this node's location.
  template <class Body>
  auto located(Body&& body) const {
    try {
      return body();
    } catch (const std::runtime_error& error) {
      fail(error.what());
    }
  }

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_object() const;

  [[nodiscard]] bool flag() const;
  [[nodiscard]] int64_t integer() const;
  /// Also accepts "nan", "inf" and "-inf".
  [[nodiscard]] Literal number() const;
  [[nodiscard]] std::string text() const;

  /// The value as JSON, without its comments and spacing.
  [[nodiscard]] std::string canonical() const;
  /// The index of this text among `names`.
  [[nodiscard]] size_t choice(std::string_view what, const std::vector<std::string>& names) const;

  [[nodiscard]] std::vector<JsonNode> items() const;
  /// The items of an array, or else this value alone.
  [[nodiscard]] std::vector<JsonNode> one_or_more() const;
  [[nodiscard]] std::vector<int64_t> integers() const;
  [[nodiscard]] std::vector<Literal> numbers() const;

  [[nodiscard]] std::vector<std::pair<std::string, JsonNode>> members() const;
  [[nodiscard]] std::optional<JsonNode> find(const std::string& key) const;
  [[nodiscard]] JsonNode at(const std::string& key) const;
  /// The items of an optional array.
  [[nodiscard]] std::vector<JsonNode> items_of(const std::string& key) const;
  [[nodiscard]] bool flag_of(const std::string& key) const;
  void allow_keys(const std::vector<std::string>& keys) const;
  /// Refuses a "version" that this release does not know. None means the first.
  void allow_version(int64_t newest) const;

 private:
  struct Document;

  JsonNode(std::shared_ptr<const Document> document, const nlohmann::ordered_json* value,
           std::string pointer)
      : document_(std::move(document)), value_(value), pointer_(std::move(pointer)) {}
  void expect(bool holds, std::string_view what) const;

  std::shared_ptr<const Document> document_;
  const nlohmann::ordered_json* value_;
  std::string pointer_;
};

}  // namespace opconform
