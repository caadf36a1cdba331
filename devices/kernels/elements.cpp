#include "devices/kernels/elements.hpp"

#include <opconform/errors.hpp>
#include <utility>

namespace opconform::kernels {

Layout::Layout(const Array& array) {
  if (array.size() == 0) return;
  int64_t extent = 1;  // Of the outermost axis so far.
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    if (array.shape[axis] == 1) continue;
    if (extent > 1 && array.strides[axis] != extent * strides_[outermost_]) {
      if (outermost_ + 1 == OC_MAX_RANK) {
        throw Unsupported("too many axes in " + to_string(array.shape));
      }
      extents_[outermost_++] = Divisor(std::exchange(extent, 1));
    }
    if (extent == 1) strides_[outermost_] = array.strides[axis];
    extent *= array.shape[axis];
  }
}

template <class T>
Elements<T>::Elements(const Array& array)
    : layout_(array),
      data_(array.data()),
      dtype_(array.dtype),
      flushes_subnormals_(array.flushes_subnormals),
      is_plain_(layout_.is_dense() && OC_DTYPE_BYTES(dtype_) == sizeof(T) && !flushes_subnormals_) {
}

template Elements<float>::Elements(const Array&);
template Elements<double>::Elements(const Array&);
template Elements<int64_t>::Elements(const Array&);
template Elements<Bits>::Elements(const Array&);

}  // namespace opconform::kernels
