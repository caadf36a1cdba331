// Typed access to one attribute of a call.
#pragma once

#include <opconform/plugin.h>

#include <cstdint>
#include <opconform/errors.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

// Borrows the host's attribute, and is valid until the kernel returns. Reading it as the wrong kind
// throws Invalid.
class Attribute {
 public:
  explicit Attribute(const oc_attribute& attribute) : attribute_(&attribute) {}

  bool is_null() const { return attribute_->kind == OC_ATTRIBUTE_NULL; }
  bool is_list() const { return attribute_->kind == OC_ATTRIBUTE_INTS; }
  bool flag() const { return as(OC_ATTRIBUTE_BOOL, "a bool").integer != 0; }
  int64_t integer() const { return as(OC_ATTRIBUTE_INT, "an integer").integer; }
  std::string_view text() const { return as(OC_ATTRIBUTE_TEXT, "text").text; }

  double real() const {
    if (attribute_->kind == OC_ATTRIBUTE_INT) return static_cast<double>(attribute_->integer);
    return as(OC_ATTRIBUTE_FLOAT, "a number").real;
  }

  std::vector<int64_t> integers() const {
    const oc_attribute& list = as(OC_ATTRIBUTE_INTS, "a list of integers");
    return {list.integers, list.integers + list.count};
  }

  oc_dtype dtype() const {
    return static_cast<oc_dtype>(as(OC_ATTRIBUTE_DTYPE, "a dtype").integer);
  }

 private:
  const oc_attribute& as(int32_t kind, const char* noun) const {
    if (attribute_->kind != kind) {
      throw Invalid(std::string("attribute \"") + attribute_->name + "\" is not " + noun);
    }
    return *attribute_;
  }

  const oc_attribute* attribute_;
};

}  // namespace opconform
