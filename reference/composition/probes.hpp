#pragma once

#include "reference/call.hpp"
#include "reference/composition/value.hpp"

namespace opconform {

/// A call whose inputs are known only within bounds.
struct InexactCall : Call {
  /// Borrowed, one per input. Null where that is absent.
  std::vector<const Value*> values;

  [[nodiscard]] bool is_certain() const;
};

/// Visits exact calls within the bounds of `call`: each corner, and zero where that lies inside.
/// These are enough to show a jump or a kink of an elementwise or monotonic op. With a `shape`,
/// every input is broadcast to it.
void for_each_probe(const InexactCall& call, const std::optional<Shape>& shape,
                    const std::function<void(const Call&)>& visit);

Tensor broadcast_to(Tensor tensor, const Shape& shape);

}  // namespace opconform
