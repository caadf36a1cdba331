#include "harness/modes/sweep/blocks.hpp"

#include <algorithm>
#include <cstring>

#include "harness/case/case_id.hpp"
#include "harness/data/avoidance.hpp"
#include "harness/generate/instance.hpp"

namespace opconform {
namespace {

/// A block's balls stay in the cache, and outweigh the cost of a call.
constexpr int kBlockBits = 14;
constexpr int kStratumBits = 12;
constexpr int kSampledBits = 64 - kStratumBits - kBlockBits;

int pattern_bits(DType dtype) { return dtype == DType::boolean ? 1 : bits_of(dtype); }

}  // namespace

SweepBlocks::SweepBlocks(const Subject& subject, Attributes attributes, uint64_t seed)
    : subject_(subject),
      attributes_(std::move(attributes)),
      seed_(seed),
      length_(int64_t{1} << std::min(pattern_bits(subject.dtype), kBlockBits)),
      count_(is_sampled() ? 1 << kStratumBits
                          : (int64_t{1} << pattern_bits(subject.dtype)) / length_),
      description_(case_with(length_, {"bits"})) {}

Case SweepBlocks::case_with(int64_t length, Values values) const {
  Operand x = plain_operand(subject_, 0, {length});
  x.values = std::move(values);
  Case test{.subject = subject_, .calls = {{.inputs = {std::move(x)}, .attributes = attributes_}}};
  test.id = case_id(test);
  return test;
}

Case SweepBlocks::case_of(Literal x) const { return case_with(1, {"data", {x}}); }

PreparedCase SweepBlocks::prepare(int64_t block) const {
  StoredTensor stored{{subject_.dtype, {length_}}, Bytes(length_ * bytes_of(subject_.dtype))};
  with_word_type(subject_.dtype, [&, block, length = length_]<class Word>(Word) {
    uint8_t* __restrict const bytes = stored.bytes.data();
    const RandomKey key = RandomKey(seed_).with(block);
    for (int64_t i = 0; i < length; ++i) {
      auto pattern = static_cast<Word>(block * length + i);
      if constexpr (sizeof pattern == 8) {
        // Both ends are kept, since zeros, infinities and powers of two lie there.
        const uint64_t low = i == 0 ? 0 : i == length - 1 ? UINT64_MAX : key.with(i).bits();
        pattern = pattern << kSampledBits | low >> (64 - kSampledBits);
      }
      std::memcpy(bytes + i * sizeof pattern, &pattern, sizeof pattern);
    }
  });
  Call call{.attributes = attributes_};
  Tensor& x = call.inputs.emplace_back(decode(stored, stored.bytes)).value();
  if (!are_in_order()) {
    avoid_undefined(subject_.spec->inputs.front(), call, x);
    stored.bytes = encode(x);
  }
  return prepare_with(description_, std::move(call), std::move(stored));
}

bool can_sweep(const Subject& subject) {
  const Spec& spec = *subject.spec;
  return !involves_complex(subject) && spec.op->elementwise && spec.inputs.size() == 1 &&
         spec.outputs.size() == 1;
}

std::vector<Attributes> attributes_to_sweep(const Subject& subject) {
  constexpr size_t kMostCalls = 256;
  std::vector<Attributes> all;
  for (const CallCase& call : Instance::all_of(subject).front().calls(kMostCalls)) {
    Attributes chosen;
    for (const AttributeSpec& attribute : subject.spec->attributes) {
      const bool varies = !attribute.default_value || attribute.type == AttributeType::choice;
      chosen.set(attribute.name,
                 varies ? *call.attributes.find(attribute.name) : *attribute.default_value);
    }
    if (std::ranges::count(all, chosen) == 0) all.push_back(std::move(chosen));
  }
  return all;
}

}  // namespace opconform
