// Ops that put tensors together along an axis, or take one apart.
#include <vector>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::joining_ops {
namespace {

// How a tensor is cut into parts along one axis.
struct Partition {
  Shape whole;
  int axis;
  Shape sizes;

  std::vector<Array> parts_of(const Array& array) const {
    std::vector<Array> parts;
    int64_t first = 0;
    for (const int64_t size : sizes) {
      parts.push_back(array.sliced(axis, first, size));
      first += size;
    }
    return parts;
  }
};

Partition concatenated(const Job& job) {
  const Shape first = job.call.input(0).shape();
  require(!first.empty(), "cannot concatenate 0-D tensors");
  Partition partition{first, axis_of(job.call), {}};
  partition.whole[partition.axis] = 0;
  for (size_t i = 0; i < job.call.input_count(); ++i) {
    const Shape part = job.data_input(i).shape;
    Shape expected = first;
    if (part.size() == first.size()) expected[partition.axis] = part[partition.axis];
    require(part == expected, "shapes ", first, " and ", part, " differ beyond axis ",
            partition.axis);
    partition.whole[partition.axis] += partition.sizes.emplace_back(part[partition.axis]);
  }
  return partition;
}

Partition stacked(const Job& job) {
  const Tensor first = job.call.input(0);
  const size_t count = job.call.input_count();
  for (size_t i = 1; i < count; ++i) {
    const Shape part = job.data_input(i).shape;
    require(part == first.shape(), "shapes ", first.shape(), " and ", part, " differ");
  }
  Partition partition{first.shape(),
                      resolve_axis(job.attribute("axis").integer(), first.rank() + 1),
                      Shape(count, 1)};
  partition.whole.insert(partition.whole.begin() + partition.axis, static_cast<int64_t>(count));
  return partition;
}

template <Partition (*kPartition)(const Job&)>
void join(const Job& job) {
  const Partition partition = kPartition(job);
  const std::vector<Array> parts = partition.parts_of(job.result(partition.whole));
  for (size_t i = 0; i < parts.size(); ++i) copy(job.engine, parts[i], job.input(i));
}

template <Partition (*kPartition)(const Job&)>
void join_backward(const Job& job) {
  const std::vector<Array> parts = kPartition(job).parts_of(job.cotangent());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (job.call.wanted(i)) copy(job.engine, job.gradient(i), parts[i]);
  }
}

// `array` is the input or its gradient.
std::vector<Array> split_parts(const Job& job, const Array& array) {
  require(array.rank() > 0, "cannot split a 0-D tensor");
  const Partition partition{array.shape, axis_of(job.call), job.attribute("sizes").integers()};
  int64_t left = array.shape[partition.axis];
  for (const int64_t size : partition.sizes) left = size >= 0 && size <= left ? left - size : -1;
  require(left == 0 && !partition.sizes.empty(), "sizes ", partition.sizes, " do not make up axis ",
          partition.axis, " of shape ", array.shape);
  return partition.parts_of(array);
}

void split(const Job& job) {
  const std::vector<Array> parts = split_parts(job, job.input(0));
  for (size_t i = 0; i < parts.size(); ++i) {
    copy(job.engine, job.result(i, job.call.dtype(), parts[i].shape), parts[i]);
  }
}

void split_backward(const Job& job) {
  const std::vector<Array> parts = split_parts(job, job.gradient(0));
  for (size_t i = 0; i < parts.size(); ++i) copy(job.engine, parts[i], job.cotangent(i));
}

const Definitions definitions{
    {"concat", kUnpackedDTypes, kMoves, join<concatenated>, join_backward<concatenated>},
    {"stack", kCommonDTypes, kMoves, join<stacked>, join_backward<stacked>},
    {"split", kCommonDTypes, kMoves, split, split_backward},
};

}  // namespace
}  // namespace opconform::kernels::joining_ops
