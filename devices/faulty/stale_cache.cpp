#include <algorithm>
#include <optional>
#include <utility>

#include "devices/faulty/attributes.hpp"
#include "devices/faulty/engine.hpp"
#include "devices/faulty/mutations.hpp"

namespace opconform::faulty {
namespace {

// What the cache wrongly leaves out of its key, and so takes from the call before.
enum Omission { kData, kStrides, kAttribute };

class StaleCache {
 public:
  explicit StaleCache(const Mutation& mutation)
      : omission_(static_cast<Omission>(mutation.form % 3)), which_(mutation.operand) {}

  void operator()(const Call& call) {
    const bool is_hit = std::exchange(key_, key_of(call)) == key_of(call);
    if (omission_ == kAttribute && which_ < call.raw().attribute_count) {
      if (!is_hit) attribute_.emplace(*call.raw().attributes[which_]);
      return run_with(call, *attribute_);
    }
    if (!is_hit) operand_.reset();
    run(call, {.view = [&](HookedEngine& engine, const Operand& operand, const Array& array) {
          return omission_ != kAttribute && operand.is(Role::kInput, which_)
                     ? cached_operand(engine, array)
                     : array;
        }});
  }

 private:
  std::string key_of(const Call& call) const {
    std::string key;
    for (size_t i = 0; i < call.input_count(); ++i) {
      if (!call.has_input(i)) continue;
      key +=
          std::to_string(i) + dtype_name(call.input(i).dtype()) + to_string(call.input(i).shape());
      if (omission_ != kStrides || i != which_) key += to_string(call.input(i).strides());
    }
    for (size_t i = 0; i < call.raw().attribute_count; ++i) {
      if (omission_ != kAttribute || i != which_)
        key += OwnedAttribute(*call.raw().attributes[i]).printed();
    }
    return key;
  }

  Array cached_operand(HookedEngine& engine, Array array) {
    if (!operand_ && omission_ == kStrides) operand_ = array;
    if (!operand_) {
      operand_ = engine.copy_of(array);
      const auto* bytes = static_cast<const std::byte*>(operand_->data());
      data_.assign(bytes, bytes + operand_->bytes());
    }
    if (omission_ == kData) return Array::dense(data_.data(), array.dtype, array.shape);
    // Other mix-ups would read outside the buffer.
    if (operand_->is_dense() && array.rank() > 0 && std::ranges::min(array.strides) > 0)
      array.strides = operand_->strides;
    return array;
  }

  Omission omission_;
  size_t which_;
  std::string key_ = "none";
  std::optional<OwnedAttribute> attribute_;
  std::optional<Array> operand_;
  std::vector<std::byte> data_;
};

}  // namespace

Kernel with_stale_cache(const Mutation& mutation) { return StaleCache(mutation); }

}  // namespace opconform::faulty
