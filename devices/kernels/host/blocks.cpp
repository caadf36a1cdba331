#include "devices/kernels/host/blocks.hpp"

#include <algorithm>
#include <type_traits>

namespace opconform::kernels {
namespace {

template <class Value>
struct Plain {
  using Stored = Value;
  static Stored decode(Stored stored) { return stored; }
  static Stored encode_float(float value) { return value; }
};

template <class Format>
struct Half : Format {
  using Stored = uint16_t;
};

// Calls `action` with the format in which this dtype holds a T.
template <class T, class Action>
void with_format(oc_dtype dtype, Action action) {
  if constexpr (std::is_same_v<T, float>) {
    if (dtype == OC_FLOAT16) return action(Half<Float16>{});
    if (dtype == OC_BFLOAT16) return action(Half<BFloat16>{});
  }
  if constexpr (std::is_same_v<T, int64_t>) {
    if (dtype == OC_INT32) return action(Plain<int32_t>{});
    if (dtype == OC_INT16) return action(Plain<int16_t>{});
    if (dtype == OC_INT8) return action(Plain<int8_t>{});
  }
  if constexpr (std::is_integral_v<T>) {
    if (OC_DTYPE_BYTES(dtype) == 4) return action(Plain<uint32_t>{});
    if (OC_DTYPE_BYTES(dtype) == 2) return action(Plain<uint16_t>{});
    if (OC_DTYPE_BYTES(dtype) == 1) return action(Plain<uint8_t>{});
  }
  return action(Plain<T>{});
}

// Calls visit(element, i) for the element at each position first + i.
template <class Stored, class Visit>
void for_each_element(const Layout& layout, Stored* data, int64_t first, int64_t count,
                      Visit visit) {
  const int64_t stride = layout.run_stride();
  for (int64_t done = 0; done < count;) {
    Stored* run = data + layout.offset(first + done);
    const int64_t length = std::min(layout.rest_of_run(first + done), count - done);
    if (stride == 1) {  // These two are apart, so that they are vectorised.
      for (int64_t i = 0; i < length; ++i) visit(run[i], done + i);
    } else if (std::is_const_v<Stored> && stride == 0) {
      std::remove_const_t<Stored> repeated = *run;
      for (int64_t i = 0; i < length; ++i) visit(repeated, done + i);
    } else {
      for (int64_t i = 0; i < length; ++i) visit(run[i * stride], done + i);
    }
    done += length;
  }
}

}  // namespace

template <class T>
void load_block(const Elements<T>& source, int64_t first, int64_t count, T* block) {
  with_format<T>(source.dtype(), [&]<class Format>(Format) {
    using Stored = typename Format::Stored;
    for_each_element(source.layout(), static_cast<const Stored*>(source.data()), first, count,
                     [block](Stored element, int64_t i) { block[i] = T{Format::decode(element)}; });
  });
  if constexpr (std::is_same_v<T, float>) {
    if (source.flushes_subnormals()) std::transform(block, block + count, block, flush_subnormal);
  }
}

template <class T>
void store_block(const Elements<T>& target, int64_t first, int64_t count, const T* block) {
  with_format<T>(target.dtype(), [&]<class Format>(Format) {
    using Stored = typename Format::Stored;
    for_each_element(target.layout(), static_cast<Stored*>(target.data()), first, count,
                     [block](Stored& element, int64_t i) {
                       if constexpr (std::is_same_v<T, float>) {
                         element = static_cast<Stored>(Format::encode_float(block[i]));
                       } else {
                         element = static_cast<Stored>(block[i]);
                       }
                     });
  });
}

template void load_block(const Elements<float>&, int64_t, int64_t, float*);
template void load_block(const Elements<double>&, int64_t, int64_t, double*);
template void load_block(const Elements<int64_t>&, int64_t, int64_t, int64_t*);
template void load_block(const Elements<Bits>&, int64_t, int64_t, Bits*);
template void store_block(const Elements<float>&, int64_t, int64_t, const float*);
template void store_block(const Elements<double>&, int64_t, int64_t, const double*);
template void store_block(const Elements<int64_t>&, int64_t, int64_t, const int64_t*);
template void store_block(const Elements<Bits>&, int64_t, int64_t, const Bits*);

}  // namespace opconform::kernels
