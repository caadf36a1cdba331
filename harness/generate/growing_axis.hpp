#pragma once

#include "harness/generate/generation.hpp"

namespace opconform {

inline constexpr int64_t kBroadcastLength = 65'539;

/// One way in which a call can be long: an extent of a form grows, and the others stay thin.
class GrowingAxis {
 public:
  /// Of every extent of every form. Where attributes choose axes, an extent gives two: one along
  /// which the op works, and one across which it does.
  static std::vector<GrowingAxis> all_of(const Generation& generation);

  /// A call with ordinary values, whose attributes depend on the length. Empty if there is none
  /// whose cost is in proportion to the length. If `thick`, the other extents are 2.
  [[nodiscard]] std::optional<CallCase> at(int64_t length, bool thick = false) const;

  /// An output element depends on many elements along this extent.
  [[nodiscard]] bool is_folded() const { return is_folded_; }

  /// It is of the first form, or stretches a symbol that no earlier form does.
  [[nodiscard]] bool is_primary() const { return is_primary_; }

  /// At kBroadcastLength, an operand is broadcast along it.
  [[nodiscard]] bool is_broadcast() const;

  /// Kernels are likely to vectorise over this extent.
  [[nodiscard]] bool is_row() const { return is_row_; }

 private:
  enum class Position { any, along, across };

  GrowingAxis(const Subject& subject, Instance instance, size_t slot, Position position)
      : subject_(subject), instance_(std::move(instance)), slot_(slot), position_(position) {}

  /// The other extents, in the order in which they are tried.
  [[nodiscard]] std::vector<Instance> thin_instances(int64_t length) const;
  [[nodiscard]] std::vector<CallCase> calls(const Instance& thin, int64_t length) const;

  Subject subject_;
  Instance instance_;
  size_t slot_;
  Position position_;
  bool is_folded_ = false;
  bool is_row_ = false;
  bool is_primary_ = false;
};

/// Whether an extent of the shape could have come from a ladder at this length.
bool is_long(const Shape& shape, int64_t length);

}  // namespace opconform
