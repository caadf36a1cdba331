#pragma once

#include "harness/generate/generation.hpp"

namespace opconform {

/// The one very long length at which an operand is broadcast along the growing axis.
inline constexpr int64_t kBroadcastLength = 65'539;

/// One way to make a call long: one extent of a form grows, and the others stay small. A call is
/// thin if the others are as small as is useful, mostly 1, and thick if they are all 2.
class GrowingAxis {
 public:
  /// An axis for every extent of every form. If attributes choose the op's axes, an extent gives
  /// two: one that the op works along, and one that it works across.
  static std::vector<GrowingAxis> all_of(const Generation& generation);

  /// A thin or thick call of this length, with ordinary values. Its attributes depend on the
  /// length. Empty if every such call costs too much for its length.
  [[nodiscard]] std::optional<CallCase> at(int64_t length, bool thick = false) const;

  /// An output element depends on many elements along this extent.
  [[nodiscard]] bool is_folded() const { return is_folded_; }

  /// No earlier form has a growing axis for the same symbol.
  [[nodiscard]] bool is_primary() const { return is_primary_; }

  /// An operand can be broadcast along this axis, and at kBroadcastLength one is.
  [[nodiscard]] bool is_broadcast() const;

  /// Kernels are likely to vectorise over this extent.
  [[nodiscard]] bool is_row() const { return is_row_; }

 private:
  enum class Position { any, along, across };

  GrowingAxis(const Subject& subject, Instance instance, size_t slot, Position position)
      : subject_(subject), instance_(std::move(instance)), slot_(slot), position_(position) {}

  /// The choices of the other extents, in the order in which they are tried.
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

/// Whether the shape has an extent that comes from an axis grown to `length`. An op may shorten it,
/// as a stride does, so a quarter of the length counts.
bool is_long(const Shape& shape, int64_t length);

}  // namespace opconform
