#include "devices/cpu/signature.hpp"

#include <cstddef>
#include <span>

namespace opconform::cpu {
namespace {

template <class... Numbers>
void append_numbers(std::string& signature, const Numbers&... numbers) {
  (signature.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
}

void append_list(std::string& signature, const int64_t* items, size_t count) {
  append_numbers(signature, count);
  for (const int64_t item : std::span(items, count)) append_numbers(signature, item);
}

void append_text(std::string& signature, const char* text) {
  signature.append(text != nullptr ? text : "").push_back('\0');
}

}  // namespace

void append_signature(std::string& signature, const oc_tensor* tensor) {
  append_numbers(signature, tensor != nullptr);
  if (tensor == nullptr) return;
  append_numbers(signature, tensor->dtype);
  append_list(signature, tensor->shape, tensor->rank);
  append_list(signature, tensor->strides, tensor->rank);
}

std::string signature_of(const Call& call) {
  const oc_call& raw = call.raw();
  std::string signature;
  signature.reserve(512);
  append_text(signature, raw.op);
  append_text(signature, raw.claim != nullptr ? raw.claim->operand_dtypes : nullptr);
  append_numbers(signature, raw.direction, raw.dtype, raw.input_count, raw.variadic_count,
                 raw.output_count, raw.attribute_count);
  for (size_t i = 0; i < raw.input_count; ++i) {
    append_signature(signature, raw.inputs[i]);
    append_numbers(signature, call.wanted(i));
  }
  for (size_t i = 0; call.is_backward() && i < raw.output_count; ++i) {
    append_signature(signature, raw.outputs[i]);
    append_signature(signature, raw.cotangents[i]);
  }
  for (const oc_attribute* attribute : std::span(raw.attributes, raw.attribute_count)) {
    append_text(signature, attribute->name);
    append_numbers(signature, attribute->kind, attribute->integer, attribute->real);
    append_text(signature, attribute->text);
    append_list(signature, attribute->integers, attribute->count);
  }
  return signature;
}

}  // namespace opconform::cpu
