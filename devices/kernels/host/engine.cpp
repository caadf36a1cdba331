#include "devices/kernels/host/engine.hpp"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "devices/kernels/host/blocks.hpp"
#include "devices/kernels/host/processor.hpp"
#include "devices/kernels/host/sorter.hpp"

namespace opconform::kernels {

// Stores blocks of values to an array, after the processor has applied its own rounding.
template <class T>
class BlockStore {
 public:
  explicit BlockStore(const Array& array) : target_(array) {}

  void operator()(Processor& processor, int64_t first, int64_t count, T* block) const {
    if constexpr (std::is_same_v<T, float>) {
      processor.before_store(target_.dtype(), {block, block + count});
    }
    store_block(target_, first, count, block);
  }

 private:
  Elements<T> target_;
};

namespace {

constexpr int64_t kBlock = Processor::kBlock;

template <class F>
typename F::Result fold_row(F fold, Processor& processor, const Elements<typename F::Term>& terms,
                            int64_t start, int64_t length) {
  if constexpr (std::is_same_v<F, SumFold<float>>) {
    return processor.sum(length, [&](int64_t first, int64_t count, float* block) {
      load_block(terms, start + first, count, block);
    });
  } else {
    auto state = F::identity();
    typename F::Term block[kBlock];
    for (int64_t first = 0; first < length; first += kBlock) {
      const int64_t count = std::min(kBlock, length - first);
      const auto* term = view_block(terms, start + first, count, block);
      for (int64_t i = 0; i < count; ++i) state = fold(state, F::lift(term[i], first + i));
    }
    return F::finish(state);
  }
}

template <class F>
Step reduce_step(F fold, const Array& result, const Array& terms, int64_t length) {
  return [=, rows = result.size(), source = Elements<typename F::Term>(terms),
          store = BlockStore<typename F::Result>(result)](Processor& processor) {
    typename F::Result block[kBlock];
    for (int64_t first = 0; first < rows; first += kBlock) {
      const int64_t count = std::min(kBlock, rows - first);
      for (int64_t i = 0; i < count; ++i) {
        block[i] = fold_row(fold, processor, source, (first + i) * length, length);
      }
      store(processor, first, count, block);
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
        const T* term = view_block(source, start + first, count, block.data());
        T partial = F::identity();
        for (int64_t i = 0; i < count; ++i) {
          partial = fold(partial, term[i]);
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
    for (int64_t batch = 0, batches = result.size() / (rows * columns); batch < batches; ++batch) {
      const MatrixProduct<T> product{c.data(),
                                     a.data() + batch * rows * depth,
                                     b.data() + batch * depth * columns,
                                     rows,
                                     depth,
                                     columns};
      if constexpr (std::is_same_v<T, float>) {
        processor.multiply(product);
        if (scale != 1) {
          for (float& value : c) value = static_cast<float>(value * scale);
        }
      } else {
        multiply_in_slices(product, kBlock, [](T total) { return total; });
      }
      store(processor, batch * rows * columns, rows * columns, c.data());
    }
  };
}

}  // namespace

template <class T>
void HostEngine::map(const Array& result, Produce<T> produce, const void* value_at, size_t bytes) {
  const auto* start = static_cast<const std::byte*>(value_at);
  submit([size = result.size(), produce, copy = std::vector<std::byte>(start, start + bytes),
          store = BlockStore<T>(result)](Processor& processor) {
    processor.for_each_block(size, [&](int64_t first, int64_t count, void* local) {
      produce(copy.data(), first, count, static_cast<T*>(local));
      store(processor, first, count, static_cast<T*>(local));
    });
  });
}

template void HostEngine::map(const Array&, Produce<float>, const void*, size_t);
template void HostEngine::map(const Array&, Produce<double>, const void*, size_t);
template void HostEngine::map(const Array&, Produce<int64_t>, const void*, size_t);
template void HostEngine::map(const Array&, Produce<Bits>, const void*, size_t);

void HostEngine::reduce(Fold fold, const Array& result, const Array& terms, int64_t length) {
  with_fold(fold, terms.dtype,
            [&](auto chosen) { submit(reduce_step(chosen, result, terms, length)); });
}

void HostEngine::scan(Fold fold, const Array& result, const Array& terms, int64_t length) {
  with_arithmetic_fold(fold, terms.dtype,
                       [&](auto chosen) { submit(scan_step(chosen, result, terms, length)); });
}

void HostEngine::sort(const Array& order, const Array& keys, int64_t length) {
  submit([length, size = keys.size(), key = static_cast<const int64_t*>(keys.data()),
          positions = static_cast<int64_t*>(order.data())](Processor&) {
    Sorter sorter;
    for (int64_t start = 0; start < size; start += length) {
      sorter.sort({key + start, key + start + length}, positions + start);
    }
  });
}

void HostEngine::multiply(const Array& result, const Array& left, const Array& right) {
  if (result.size() == 0) return;
  with_compute_type(left.dtype,
                    [&](auto zero) { submit(multiply_step<decltype(zero)>(result, left, right)); });
}

}  // namespace opconform::kernels
