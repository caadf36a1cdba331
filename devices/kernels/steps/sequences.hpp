// Where attention on packed sequences, or on a paged cache, finds each query's keys.
#pragma once

#include "devices/kernels/steps/groups.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {

// Which keys each query sees, and where they are. Without a table, the keys are packed.
struct Sequences {
  Groups queries;
  Groups packed_keys;
  Elements<int64_t> table, lengths;
  int64_t columns;  // Of the table.
  Divisor page;
  int64_t blocks;
  int64_t most_keys;
  bool is_paged;
  // How many keys a query sees before its own, and after it.
  int64_t left, right;

  struct Visible {
    int64_t sequence, first, end;
    int64_t own;  // The key that the query lines up with.
  };

  OC_HOST_DEVICE Visible seen_by(int64_t query) const {
    const int64_t sequence = queries.group_of(query);
    const int64_t length =
        is_paged ? clamped(lengths[sequence], most_keys) : packed_keys.size(sequence);
    const int64_t own = length - (queries.end(sequence) - query);
    return {sequence, clamped(own - left, length), clamped(own + right + 1, length), own};
  }

  OC_HOST_DEVICE int64_t row_of(int64_t sequence, int64_t key) const {
    if (!is_paged) return packed_keys.first(sequence) + key;
    return clamped(table[sequence * columns + key / page], blocks - 1) * page + key % page;
  }
};

// The last two axes of a tensor of keys or values, dense and in the compute type.
template <class T>
struct Heads {
  const T* data;
  int64_t count, width;
  int64_t sharing;  // How many heads of q go with each.

  Heads(const Job& job, const Array& tensor)
      : data(static_cast<const T*>(widened(job.engine, tensor).data())),
        count(tensor.shape[tensor.rank() - 2]),
        width(tensor.shape.back()),
        sharing(job.call.input(0).shape()[1] / count) {}

  OC_HOST_DEVICE const T* at(int64_t row, int64_t head_of_q) const {
    return data + (row * count + head_of_q / sharing) * width;
  }
};

}  // namespace opconform::kernels
