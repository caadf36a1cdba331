// The cpu device reuses a plan for calls of equal signature.
#include "devices/cpu/signature.hpp"

#include <gtest/gtest.h>

#include <set>

#include "staged_call.hpp"

namespace {

using opconform::Shape;

struct Description {
  const char* op = "softmax";
  oc_dtype dtype = OC_FLOAT32;
  Shape shape{2, 3};
  Shape strides{3, 1};
  const char* attribute = "axis";
  int64_t value = 1;
  uint64_t byte_offset = 0;
  bool has_second_input = false;
};

std::string signature_of(const Description& description) {
  StagedCall staged(description.op, description.dtype);
  oc_tensor& x = staged.add_input(description.dtype, description.shape);
  x.strides = description.strides.data();
  x.byte_offset = description.byte_offset;
  if (description.has_second_input) staged.add_input(description.dtype, {});
  staged.add_attribute(description.attribute, OC_ATTRIBUTE_INT, description.value);
  return opconform::cpu::signature_of(staged.call());
}

TEST(Signature, DiffersWithWhatAPlanDependsOn) {
  const std::vector<Description> calls{{},
                                       {.op = "log_softmax"},
                                       {.dtype = OC_INT32},
                                       {.shape = {1, 3}},
                                       {.shape = {2, 3, 1}, .strides = {3, 1, 1}},
                                       {.strides = {1, 2}},
                                       {.attribute = "k"},
                                       {.value = 0},
                                       {.has_second_input = true}};
  std::set<std::string> signatures;
  for (const Description& call : calls) signatures.insert(signature_of(call));
  EXPECT_EQ(signatures.size(), calls.size());
}

TEST(Signature, IsTheSameWhereverTheDataLies) {
  EXPECT_EQ(signature_of({}), signature_of({.byte_offset = 64}));
}

}  // namespace
