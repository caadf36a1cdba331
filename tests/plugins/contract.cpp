// Sound kernels that lean on the optional parts of the contract, and fail if the host breaks one.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <opconform/device.hpp>

namespace {

using opconform::Call;

void promised(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("the host broke a promise: ") + what);
}

template <class Function>
void map(const opconform::Tensor& from, const opconform::Tensor& to, Function function) {
  for (int64_t i = 0; i < from.size(); ++i)
    to.view<float>()[i] = function(from.view<const float>()[i]);
}

void claim_within_limits(opconform::Device& device) {
  opconform::Claim& claim = device.forward("elu", "float32", [](const Call& call) {
    const opconform::Tensor x = call.input(0);
    promised(x.rank() >= 1 && x.rank() <= 2 && x.shape().back() % 4 == 0, "rank and divisibility");
    for (const int64_t extent : x.shape()) promised(extent >= 1 && extent <= 100, "extents");
    promised(call.attribute("alpha").real() == 2.5, "attribute values");
    promised(reinterpret_cast<uintptr_t>(x.data()) % 4096 == 0 && x.strides().back() == 1,
             "dense and aligned");
    map(x, call.result(0, OC_FLOAT32, x.shape()),
        [](float v) { return v > 0 ? v : 2.5F * std::expm1(v); });
  });
  claim.min_rank = 1;
  claim.max_rank = 2;
  claim.min_extent = 1;
  claim.max_extent = 100;
  claim.last_extent_multiple = 4;
  claim.attribute_values = "alpha=2.5";
}

void claim_int32_indices(opconform::Device& device) {
  opconform::Claim& claim = device.forward("gather", "float32", [](const Call& call) {
    promised(call.input(1).dtype() == OC_INT32, "operand dtypes");
    const auto x = call.input(0).view<const float>();
    const auto indices = call.input(1).view<const int32_t>();
    const auto y = call.result(0, OC_FLOAT32, indices.shape()).view<float>();
    for (int64_t i = 0; i < y.size(); ++i) y[i] = x[(indices[i] + x.size()) % x.size()];
  });
  claim.operand_dtypes = "indices=int32";
  claim.max_rank = 1;
}

void claim_host_shapes(opconform::Device& device) {
  device
      .forward("reshape", "float32",
               [](const Call& call) {
                 map(call.input(0), call.staged_result(0), [](float v) { return v; });
               })
      .features = OC_HOST_SHAPES;
}

// Backward reads the slopes that forward left in scratch memory.
void claim_saved_tensors(opconform::Device& device) {
  opconform::Claim claim{"tanh", "float32", OC_FORWARD | OC_BACKWARD};
  claim.features = OC_NEEDS_FORWARD;
  claim.run = [](const Call& call) {
    const auto x = call.input(0).view<const float>();
    if (call.is_backward()) {
      promised(call.saved() != nullptr && *call.saved() != nullptr, "forward runs first");
      const auto dx = call.gradient(0).view<float>();
      for (int64_t i = 0; i < x.size(); ++i)
        dx[i] = call.cotangent().view<const float>()[i] * static_cast<float*>(*call.saved())[i];
      return;
    }
    map(call.input(0), call.result(0, OC_FLOAT32, x.shape()), [](float v) { return std::tanh(v); });
    if (call.saved() == nullptr) return;
    auto* slopes = static_cast<float*>(*call.saved() = call.scratch(4 * x.size()).data());
    for (int64_t i = 0; i < x.size(); ++i) slopes[i] = 1 - std::tanh(x[i]) * std::tanh(x[i]);
  };
  device.add(std::move(claim));
}

// Writes a line to `log` for each compilation and each execution.
void claim_graph(opconform::Device& device, const std::string& log) {
  device.compile_forward("sqrt", "float32", [log](const Call& signature) {
    promised(signature.input(0).memory() == nullptr, "compile sees no data");
    std::ofstream(log, std::ios::app) << "compile\n";
    signature.result(0, OC_FLOAT32, signature.input(0).shape());
    return [log, shape = signature.input(0).shape()](const Call& call) {
      promised(call.input(0).shape() == shape, "execute sees the compiled shapes");
      std::ofstream(log, std::ios::app) << "execute\n";
      map(call.input(0), call.result(0, OC_FLOAT32, shape), [](float v) { return std::sqrt(v); });
    };
  });
}

void set_up(opconform::Device& device) {
  // Like a board that one process at a time may open.
  const std::string lock = device.options.text("lock").value_or("/dev/null");
  if (lock != "/dev/null" &&
      flock(open(lock.c_str(), O_CREAT | O_RDWR, 0600), LOCK_EX | LOCK_NB) != 0)
    throw std::runtime_error("the device is busy");
  device.alignment = 4096;
  claim_within_limits(device);
  claim_int32_indices(device);
  claim_host_shapes(device);
  claim_saved_tensors(device);
  claim_graph(device, device.options.text("log").value_or("/dev/null"));
  const std::string extra = device.options.text("claim").value_or("");
  if (extra.empty()) return;
  // No case can be fitted to these limits.
  opconform::Claim& beyond_reach =
      device.forward(extra, device.options.text("dtypes").value_or("float32"), [](const Call&) {});
  beyond_reach.min_rank = 1;
  beyond_reach.min_extent = int64_t{1} << 30;
}

}  // namespace

OPCONFORM_PLUGIN("contract", set_up)
