#include "devices/kernels/elements.hpp"

#include <opconform/errors.hpp>

namespace opconform::kernels {

Layout::Layout(const Array& array) {
  if (array.size() == 0) return;
  int used = 0;
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    if (array.shape[axis] == 1) continue;
    if (used > 0 && array.strides[axis] == extents_[used - 1] * strides_[used - 1]) {
      extents_[used - 1] *= array.shape[axis];
      continue;
    }
    if (used == OC_MAX_RANK) throw Unsupported("too many axes in " + to_string(array.shape));
    extents_[used] = array.shape[axis];
    strides_[used] = array.strides[axis];
    outermost_ = used++;
  }
}

}  // namespace opconform::kernels
