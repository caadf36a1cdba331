#include "reference/op.hpp"

#include <fmt/format.h>

#include "reference/complex_rules.hpp"

namespace opconform {
namespace {

std::map<std::string, Op, std::less<>>& registry() {
  static std::map<std::string, Op, std::less<>> ops;
  return ops;
}

Op refusing_uint64(Op op) {
  op.infer = [infer = std::move(op.infer)](const Call& call) {
    for (const auto& input : call.inputs)
      require(!input || input->dtype != DType::uint64, "the reference is not defined for uint64");
    return infer(call);
  };
  return op;
}

}  // namespace

Definitions::Definitions(std::initializer_list<Op> ops) {
  for (const Op& op : ops)
    registry().emplace(op.name, op.takes_uint64 || op.moves_data ? op : refusing_uint64(op));
}

const Op* find_op(std::string_view name) {
  // Ops and their rules register themselves in no fixed order, so they meet on first use.
  [[maybe_unused]] static const bool has_rules = [] {
    for (auto& named : registry()) named.second = with_complex_rule(named.second);
    return true;
  }();
  const auto found = registry().find(name);
  return found == registry().end() ? nullptr : &found->second;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const auto& [name, op] : registry()) names.push_back(name);
  return names;
}

void require_same_dtype(const Tensor& x, const Tensor& y) {
  if (x.dtype == y.dtype) return;
  throw InvalidCall(fmt::format("inputs are {} and {}, and there is no type promotion",
                                name_of(x.dtype), name_of(y.dtype)));
}

void require_shape(const Tensor& tensor, const Shape& shape, std::string_view name) {
  if (tensor.shape == shape) return;
  throw InvalidCall(
      fmt::format("{} has shape {}, not {}", name, describe(tensor.shape), describe(shape)));
}

}  // namespace opconform
