#include <deque>

#include "devices/faulty/engine.hpp"
#include "devices/faulty/sound/operands.hpp"
#include "devices/faulty/sound/variants.hpp"

namespace opconform::faulty {
namespace {

// The call as if all its floats were float64. Borrows the call.
class WidenedCall {
 public:
  explicit WidenedCall(const Call& call) : narrow_(call), wide_(call.raw()) {
    wide_.dtype = OC_FLOAT64;
    wide_.inputs = widened(wide_.inputs, wide_.input_count);
    wide_.outputs = widened(wide_.outputs, wide_.output_count);
    wide_.cotangents = widened(wide_.cotangents, wide_.output_count);
    wide_.host = this;
    wide_.result = [](const oc_call* wide, size_t index, oc_dtype dtype, int32_t rank,
                      const int64_t* shape) {
      return static_cast<WidenedCall*>(wide->host)
          ->result(index, dtype, Shape(shape, shape + rank));
    };
  }

  void run_and_round() {
    // A result may have the dtype of a float32 state, and not that of the data.
    const std::map<size_t, Array> results = declared_results(narrow_);
    for (const auto& [index, wide] : run(Call(wide_))) {
      if (wide.dtype != OC_FLOAT64) continue;
      const Numbers exact(wide);
      Numbers(results.at(index)).update([&](int64_t i, Number) { return exact[i]; });
    }
  }

 private:
  const oc_tensor* tensor_of(const Shape& shape) {
    const Array& array = arrays_.emplace_back(memory_.scratch(OC_FLOAT64, shape));
    return &tensors_.emplace_back(oc_tensor{OC_TENSOR_SIZE, array.memory, 0, OC_FLOAT64,
                                            array.rank(), array.shape.data(),
                                            array.strides.data()});
  }

  const oc_tensor* const* widened(const oc_tensor* const* tensors, size_t count) {
    std::vector<const oc_tensor*>& list = lists_.emplace_back(tensors, tensors + count);
    for (const oc_tensor*& tensor : list) {
      if (tensor == nullptr || !kernels::kFloats.contains(tensor->dtype)) continue;
      const Tensor given(*tensor);
      const Numbers narrow(given);
      tensor = tensor_of(given.shape());
      Numbers(Tensor(*tensor)).update([&](int64_t i, Number) { return narrow[i]; });
    }
    return list.data();
  }

  const oc_tensor* result(size_t index, oc_dtype dtype, const Shape& shape) {
    return dtype == OC_FLOAT64 ? tensor_of(shape) : &narrow_.result(index, dtype, shape).raw();
  }

  const Call& narrow_;
  oc_call wide_;
  HookedEngine memory_{{}};
  std::deque<Array> arrays_;
  std::deque<oc_tensor> tensors_;
  std::deque<std::vector<const oc_tensor*>> lists_;
};

bool rounds(const kernels::Cell& cell) {
  const bool is_narrow = cell.dtype != OC_FLOAT64 && kernels::kFloats.contains(cell.dtype);
  // An op whose attribute names a dtype would have to be told another.
  const bool names_dtype = cell.op->has(kernels::kConverts) ||
                           cell.op->has(kernels::kBlockScaled) ||
                           std::string_view(cell.op->name) == "arange";
  return is_narrow && !names_dtype && cell.op->dtypes.contains(OC_FLOAT64) && !cell.moves_data() &&
         !(cell.op->has(kernels::kExact) && cell.direction == OC_FORWARD);
}

}  // namespace

Variant in_double() {
  return {rounds, [](const Call& call) { WidenedCall(call).run_and_round(); }};
}

}  // namespace opconform::faulty
