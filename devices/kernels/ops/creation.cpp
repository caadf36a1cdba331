// Ops that make a tensor out of attributes or indices.
#include <algorithm>
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/scatter.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::creation_ops {
namespace {

void full(const Job& job) {
  const Shape shape = checked_shape(job.attribute("shape").integers());
  fill(job.engine, job.result(shape), job.attribute("value").real());
}

struct Arange {
  template <class T>
  static void forward(const Job& job) {
    const double start = job.attribute("start").real();
    const double stop = job.attribute("stop").real();
    const double step = job.attribute("step").real();
    const double count = std::ceil((stop - start) / step);
    require(std::fabs(count) < 0x1p62, "steps of ", step, " never lead from ", start, " to ", stop);
    const auto first = static_cast<T>(start);
    const auto stride = static_cast<T>(step);
    map(job.engine, job.result({static_cast<int64_t>(std::max(count, 0.0))}),
        [=] OC_HOST_DEVICE(int64_t i) { return plus(first, times(static_cast<T>(i), stride)); });
  }
};

void one_hot(const Job& job) {
  const Array indices = job.index_input(0);
  const int64_t classes = job.attribute("classes").integer();
  require(classes > 0, "there are ", classes, " classes");
  Shape shape = indices.shape;
  shape.push_back(classes);
  const Elements<int64_t> index(indices);
  map(job.engine, job.result(0, OC_INT64, checked_shape(shape)),
      [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
        return resolve_index(index[i / classes], classes) == i % classes ? 1 : 0;
      });
}

const Definitions definitions{
    {"full", kCommonDTypes, kMoves, full, nullptr},
    define<Arange, kNumbers>("arange"),
    {"one_hot", {OC_INT32, OC_INT64}, kExact, one_hot, nullptr},
};

}  // namespace
}  // namespace opconform::kernels::creation_ops
