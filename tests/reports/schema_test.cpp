// Holds reports/schema.json to what the writer writes.

#include <gmock/gmock.h>

#include <cstring>

#include "reports/formats.hpp"
#include "sample_reports.hpp"
#include "text/json_node.hpp"

namespace opconform::test {
namespace {

/// Such as "/cells/*/counts/pass", where a star is any item of an array or entry of a map.
using FieldPaths = std::set<std::string>;

class Schema {
 public:
  [[nodiscard]] const JsonNode& root() const { return root_; }
  [[nodiscard]] JsonNode definition(const std::string& name) const {
    return root_.at("$defs").at(name);
  }

  /// Adds the fields that `part` describes, and those that it requires.
  void add_fields(const JsonNode& part, const std::string& path, FieldPaths& fields) const {
    if (const auto reference = part.find("$ref"))
      add_fields(definition(reference->text().substr(std::strlen("#/$defs/"))), path, fields);
    if (const auto items = part.find("items")) add_fields(*items, path + "/*", fields);
    if (const auto entries = part.find("additionalProperties")) {
      fields.insert(path + "/*");
      add_fields(*entries, path + "/*", fields);
    }
    for (const JsonNode& key : part.items_of("required")) fields.insert(path + "/" + key.text());
    if (const auto properties = part.find("properties")) {
      for (const auto& [key, property] : properties->members()) {
        const std::string field = std::string(path).append("/").append(key);
        fields.insert(field);
        add_fields(property, field, fields);
      }
    }
  }

 private:
  JsonNode root_ = JsonNode::read(SOURCE_DIR "/reports/schema.json");
};

/// Only the schema can tell a map from a struct.
void add_written_fields(const JsonNode& value, const std::string& path, const FieldPaths& described,
                        FieldPaths& fields) {
  if (value.is_array()) {
    for (const JsonNode& item : value.items())
      add_written_fields(item, path + "/*", described, fields);
  }
  if (!value.is_object()) return;
  for (const auto& [key, member] : value.members()) {
    const std::string field = path + "/" + (described.contains(path + "/*") ? "*" : key);
    fields.insert(field);
    add_written_fields(member, field, described, fields);
  }
}

TEST(ReportSchema, DescribesJustTheFieldsThatAreWritten) {
  const Schema schema;
  FieldPaths described;
  schema.add_fields(schema.root(), "", described);
  FieldPaths written;
  Report report = report_of_a_workload();
  report.cells.emplace_back().op = "unreached";
  add_written_fields(JsonNode::parse(to_json(report), "report"), "", described, written);
  EXPECT_THAT(written, testing::Contains("/cells/*/coverage/ordinary/offered"));
  EXPECT_THAT(written, testing::ContainerEq(described));
}

TEST(ReportSchema, AllowsJustTheStatusesAndKindsThatThereAre) {
  const auto allowed = [](const std::string& definition, const std::string& key) {
    std::set<std::string> names;
    for (const JsonNode& name :
         Schema().definition(definition).at("properties").at(key).items_of("enum"))
      names.insert(name.text());
    return names;
  };
  EXPECT_EQ(allowed("cell", "status"),
            std::set<std::string>(kStatusNames.begin(), kStatusNames.end()));
  std::set<std::string> kinds(kKindNames.begin(), kKindNames.end());
  kinds.insert(Finding{{}, Verdict::error}.kind_name());
  EXPECT_EQ(allowed("finding", "kind"), kinds);
}

}  // namespace
}  // namespace opconform::test
