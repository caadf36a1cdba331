#include "devices/kernels/steps/packing.hpp"

#include "devices/kernels/elements.hpp"
#include "devices/kernels/map.hpp"

namespace opconform::kernels {

void unpack(Engine& engine, const Array& elements, const Array& bytes) {
  const Elements<Bits> byte(bytes);
  const int64_t bits = OC_DTYPE_BITS(elements.dtype);
  map(engine, elements, [=] OC_HOST_DEVICE(int64_t i) -> Bits {
    const int64_t first = i * bits;
    const Bits next = first % 8 + bits > 8 ? byte[first / 8 + 1] : 0;
    return (byte[first / 8] | next << 8) >> (first % 8) & ((Bits{1} << bits) - 1);
  });
}

void pack(Engine& engine, const Array& bytes, const Array& elements) {
  const Elements<Bits> element(elements);
  const Divisor bits(OC_DTYPE_BITS(elements.dtype));
  const int64_t count = elements.size();
  map(engine, bytes, [=] OC_HOST_DEVICE(int64_t i) -> Bits {
    // Elements of 4 or 6 bits are at most two to a byte.
    const int64_t first = 8 * i / bits;
    const Bits next = first + 1 < count ? element[first + 1] : 0;
    return (element[first] | next << bits) >> (8 * i % bits) & 0xff;
  });
}

}  // namespace opconform::kernels
