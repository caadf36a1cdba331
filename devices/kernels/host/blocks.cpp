#include "devices/kernels/host/blocks.hpp"

#include <algorithm>
#include <type_traits>

#include "devices/kernels/host/wide_vectors.hpp"

namespace opconform::kernels {
namespace {

constexpr int64_t kLongRun = 32;

// Calls visit(element, i) for the element at each position first + i.
template <class Stored, class Visit>
void for_each_element(const Layout& layout, Stored* data, int64_t first, int64_t count,
                      Visit visit) {
  const int64_t stride = layout.run_stride();
  for (int64_t done = 0; done < count;) {
    Stored* run = data + layout.offset(first + done);
    const int64_t length = std::min(layout.rest_of_run(first + done), count - done);
    // Strides 1 and 0 have loops of their own, which vectorise.
    if (stride == 1 && length >= kLongRun) {
      with_widest_vectors([=]<int>() {
        for (int64_t i = 0; i < length; ++i) visit(run[i], done + i);
      });
    } else if (stride == 1) {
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
  with_codec_for<T>(source.dtype(), [&]<class Codec>(Codec codec) {
    using Stored = typename Codec::Stored;
    for_each_element(
        source.layout(), static_cast<const Stored*>(source.data()), first, count,
        [block, codec](Stored element, int64_t i) { block[i] = codec.decode(element); });
  });
  if constexpr (std::is_same_v<T, float>) {
    if (source.flushes_subnormals()) std::transform(block, block + count, block, flush_subnormal);
  }
}

template <class T>
void store_block(const Elements<T>& target, int64_t first, int64_t count, const T* block) {
  with_codec_for<T>(target.dtype(), [&]<class Codec>(Codec codec) {
    using Stored = typename Codec::Stored;
    for_each_element(
        target.layout(), static_cast<Stored*>(target.data()), first, count,
        [block, codec](Stored& element, int64_t i) { element = codec.encode(block[i]); });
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
