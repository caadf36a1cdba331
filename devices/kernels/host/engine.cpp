#include "devices/kernels/host/engine.hpp"

#include <algorithm>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "devices/kernels/elements.hpp"
#include "devices/kernels/host/processor.hpp"

namespace opconform::kernels {
namespace {

template <class T>
void load_block(const Elements<T>& source, int64_t first, int64_t count, T* block) {
  for (int64_t i = 0; i < count; ++i) block[i] = source[first + i];
}

template <class Stored, class T>
void store_dense(void* target, int64_t first, int64_t count, const T* block) {
  Stored* next = static_cast<Stored*>(target) + first;
  for (int64_t i = 0; i < count; ++i) next[i] = static_cast<Stored>(block[i]);
}

// Stores blocks of values to an array, by way of the processor's rounding.
template <class T>
class BlockStore {
 public:
  explicit BlockStore(const Array& array)
      : elements_(array), dtype_(array.dtype), dense_(array.is_dense() ? array.data() : nullptr) {}

  void operator()(Processor& processor, int64_t first, int64_t count, T* block) const {
    if constexpr (std::is_same_v<T, float>) processor.before_store(dtype_, {block, block + count});
    if (dense_ != nullptr && OC_DTYPE_BYTES(dtype_) == sizeof(T))
      return store_dense<T>(dense_, first, count, block);
    if constexpr (std::is_integral_v<T>) {
      if (dense_ != nullptr && OC_DTYPE_BYTES(dtype_) == 4)
        return store_dense<uint32_t>(dense_, first, count, block);
      if (dense_ != nullptr && OC_DTYPE_BYTES(dtype_) == 2)
        return store_dense<uint16_t>(dense_, first, count, block);
      if (dense_ != nullptr) return store_dense<uint8_t>(dense_, first, count, block);
    }
    // A copy that no store can alias lets the compiler take the dtype's branches out of the loop.
    const Elements<T> elements = elements_;
    for (int64_t i = 0; i < count; ++i) elements.store(first + i, block[i]);
  }

 private:
  Elements<T> elements_;
  oc_dtype dtype_;
  void* dense_;
};

template <class F>
typename F::Result fold_row(F fold, Processor& processor, const Elements<typename F::Term>& terms,
                            int64_t start, int64_t length) {
  if constexpr (std::is_same_v<F, SumFold<float>>) {
    return processor.sum(length, [&](int64_t first, int64_t count, float* block) {
      load_block(terms, start + first, count, block);
    });
  } else {
    auto state = F::identity();
    for (int64_t i = 0; i < length; ++i) state = fold(state, F::lift(terms[start + i], i));
    return F::finish(state);
  }
}

template <class F>
Step reduce_step(F fold, const Array& result, const Array& terms, int64_t length) {
  return [=, rows = result.size(), source = Elements<typename F::Term>(terms),
          store = BlockStore<typename F::Result>(result)](Processor& processor) {
    for (int64_t row = 0; row < rows; ++row) {
      auto value = fold_row(fold, processor, source, row * length, length);
      store(processor, row, 1, &value);
    }
  };
}

template <class F>
Step scan_step(F fold, const Array& result, const Array& terms, int64_t length) {
  using T = typename F::Term;
  return [=, size = result.size(), source = Elements<T>(terms),
          store = BlockStore<T>(result)](Processor& processor) {
    const int64_t block_length = processor.scan_block(length);
    std::vector<T> block(block_length);
    for (int64_t start = 0; start < size; start += length) {
      T carry = F::identity();
      for (int64_t first = 0; first < length; first += block_length) {
        const int64_t count = std::min(block_length, length - first);
        T partial = F::identity();
        for (int64_t i = 0; i < count; ++i) {
          partial = fold(partial, source[start + first + i]);
          block[i] = fold(carry, partial);
        }
        carry = block[count - 1];
        store(processor, start + first, count, block.data());
      }
    }
  };
}

template <class T>
std::vector<T> load_all(const Array& array) {
  std::vector<T> values(array.size());
  load_block(Elements<T>(array), 0, array.size(), values.data());
  return values;
}

template <class T>
Step multiply_step(const Array& result, const Array& left, const Array& right) {
  return [=](Processor& processor) {
    const int64_t rows = left.shape[left.rank() - 2];
    const int64_t depth = left.shape.back();
    const int64_t columns = right.shape.back();
    std::vector<T> a = load_all<T>(left);
    std::vector<T> b = load_all<T>(right);
    std::vector<T> c(rows * columns);
    double scale = 1;
    if constexpr (std::is_same_v<T, float>) {
      scale = processor.load_factor(a);
      scale *= processor.load_factor(b);
    }
    const BlockStore<T> store(result);
    for (int64_t batch = 0; batch < result.size() / (rows * columns); ++batch) {
      const MatrixProduct<T> product{c.data(),
                                     a.data() + batch * rows * depth,
                                     b.data() + batch * depth * columns,
                                     rows,
                                     depth,
                                     columns};
      if constexpr (std::is_same_v<T, float>) {
        processor.multiply(product);
        for (float& value : c) value = static_cast<float>(value * scale);
      } else {
        multiply_in_slices(product, Processor::kBlock, [](T total) { return total; });
      }
      store(processor, batch * rows * columns, rows * columns, c.data());
    }
  };
}

}  // namespace

template <class T>
void HostEngine::map(const Array& result, Producer<T> values) {
  submit([size = result.size(), values = std::move(values),
          store = BlockStore<T>(result)](Processor& processor) {
    processor.spread(size, [&](int64_t first, int64_t count, void* local) {
      values(first, count, static_cast<T*>(local));
      store(processor, first, count, static_cast<T*>(local));
    });
  });
}

template void HostEngine::map(const Array&, Producer<float>);
template void HostEngine::map(const Array&, Producer<double>);
template void HostEngine::map(const Array&, Producer<int64_t>);
template void HostEngine::map(const Array&, Producer<Bits>);

void HostEngine::reduce(Fold fold, const Array& result, const Array& terms, int64_t length) {
  with_fold(fold, terms.dtype,
            [&](auto chosen) { submit(reduce_step(chosen, result, terms, length)); });
}

void HostEngine::scan(Fold fold, const Array& result, const Array& terms, int64_t length) {
  with_arithmetic_fold(fold, terms.dtype,
                       [&](auto chosen) { submit(scan_step(chosen, result, terms, length)); });
}

void HostEngine::sort(const Array& order, const Array& keys, int64_t length) {
  submit([=](Processor&) {
    std::vector<std::pair<int64_t, int64_t>> ranked(length);
    for (int64_t start = 0, size = keys.size(); start < size; start += length) {
      const int64_t* key = static_cast<const int64_t*>(keys.data()) + start;
      int64_t* row = static_cast<int64_t*>(order.data()) + start;
      for (int64_t i = 0; i < length; ++i) ranked[i] = {key[i], i};
      std::sort(ranked.begin(), ranked.end());
      for (int64_t i = 0; i < length; ++i) row[i] = ranked[i].second;
    }
  });
}

void HostEngine::multiply(const Array& result, const Array& left, const Array& right) {
  if (result.size() == 0) return;
  with_compute_type(left.dtype,
                    [&](auto zero) { submit(multiply_step<decltype(zero)>(result, left, right)); });
}

}  // namespace opconform::kernels
