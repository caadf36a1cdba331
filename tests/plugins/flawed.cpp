// Sound float32 kernels with one bug, chosen by bug=. With at=N it strikes only inputs of N
// elements.
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <opconform/device.hpp>
#include <thread>

namespace {

using opconform::Call;
using opconform::Shape;

std::string bug;
int64_t trigger_size = -1;
// While this file exists, the device computes nonsense. A crash creates it.
std::string wedge_file;
// A hang creates this file.
std::string hang_file;
int64_t compile_milliseconds = 0;
int64_t calls = 0;

bool strikes(const char* name, const Call& call) {
  return bug == name && (trigger_size < 0 || call.input(0).size() == trigger_size);
}

void misbehave(const Call& call) {
  if (strikes("print", call))
    std::printf("hello <b>&\x1b[31m\xff from %d elements\n",
                static_cast<int>(call.input(0).size()));
  if (strikes("crash", call)) {
    if (!wedge_file.empty()) std::ofstream(wedge_file) << "wedged";
    std::puts("last words");
    std::raise(SIGSEGV);
  }
  if (strikes("reads_freed_memory", call)) {
    static volatile int* volatile stale = nullptr;
    stale = std::vector<int>(100).data();
    calls += stale[50];
  }
  if (strikes("exit", call)) std::exit(0);
  if (strikes("hang", call) && !hang_file.empty()) std::ofstream(hang_file) << "hung";
  while (strikes("hang", call)) pause();
  if (strikes("error", call))
    throw std::runtime_error("</script><img src=x onerror=alert(1)> \x01\xff");
  if (strikes("fatal", call)) throw opconform::Fatal("sticky error");
  if (strikes("decline", call)) throw opconform::Unsupported("not today");
}

float flawed_atan(const Call& call, float x) {
  if (strikes("value", call)) return std::atan(x) * 1.00001F;
  if (strikes("value_above_two", call) && x > 2) return 0.5F;
  if (strikes("lost_nan", call) && std::isnan(x)) return 0;
  if (strikes("zero_sign", call) && x == 0) return 0;
  if (strikes("flush", call) && std::fpclassify(x) == FP_SUBNORMAL) return std::copysign(0.0F, x);
  if (strikes("jitter", call) && calls % 2 == 0 && x != 0)
    return std::nextafter(std::atan(x), 0.0F);
  if (strikes("worn_out", call) && calls > 5) return 9;
  return std::atan(x);
}

void atan_forward(const Call& call) {
  ++calls;
  misbehave(call);
  const auto x = call.input(0).view<const float>();
  if (strikes("dtype", call)) return static_cast<void>(call.result(0, OC_FLOAT64, x.shape()));
  if (strikes("absurd_shape", call))
    return static_cast<void>(call.result(0, OC_FLOAT32, {int64_t{1} << 60, 4}));
  if (strikes("no_result", call)) return;
  const opconform::Tensor result = call.result(0, OC_FLOAT32, x.shape());
  const auto y = result.view<float>();
  const bool wedged = !wedge_file.empty() && access(wedge_file.c_str(), F_OK) == 0;
  const auto* dense = static_cast<const float*>(call.input(0).data());
  for (int64_t i = 0; i < x.size() - (strikes("unwritten", call) ? 1 : 0); ++i) {
    y[i] = wedged ? 7
                  : flawed_atan(call, strikes("ignores_strides", call) ? dense[i]
                                      : strikes("overread", call)      ? dense[i + 1]
                                                                       : x[i]);
  }
  if (strikes("overrun", call)) static_cast<float*>(result.data())[x.size()] = 0;
  if (strikes("underrun", call)) static_cast<float*>(result.data())[-1] = 0;
  if (strikes("scratch_overrun", call)) static_cast<char*>(call.scratch(10).data())[10] = 0;
  if (strikes("modifies_input", call)) call.input(0).view<float>()[0] = 42;
}

opconform::Kernel compile_atan(const Call& call) {
  std::this_thread::sleep_for(std::chrono::milliseconds(compile_milliseconds));
  while (strikes("endless_compile", call)) pause();
  call.result(0, OC_FLOAT32, strikes("compiled_shape", call) ? Shape{99} : call.input(0).shape());
  if (!strikes("folds_constants", call)) return atan_forward;
  return [first = std::make_shared<std::vector<float>>()](const Call& later) {
    const auto x = later.input(0).view<const float>();
    for (int64_t i = std::ssize(*first); i < x.size(); ++i) first->push_back(std::atan(x[i]));
    for (int64_t i = 0; i < x.size(); ++i)
      later.result(0, OC_FLOAT32, x.shape()).view<float>()[i] = (*first)[i];
  };
}

void atan_backward(const Call& call) {
  const auto x = call.input(0).view<const float>();
  const auto upstream = call.cotangent().view<float>();
  const auto dx = call.gradient(0).view<float>();
  for (int64_t i = 0; i < x.size(); ++i)
    dx[i] = upstream[i] / (1 + x[i] * x[i]) * (strikes("gradient", call) ? 1.0001F : 1);
  if (strikes("modifies_cotangent", call)) upstream[0] = 0;
}

void squeeze(const Call& call) {
  const auto x = call.input(0).view<const float>();
  const Shape input = x.shape();
  const int64_t rank = std::max<int64_t>(std::ssize(input), 1);
  const std::vector<int64_t> axes = call.attribute("axes").integers();
  std::vector<bool> listed(rank, axes.empty());
  for (const int64_t axis : axes) {
    if ((axis < -rank || axis >= rank) && bug != "accepts_invalid")
      throw opconform::Invalid("bad axis");
    listed[(axis + 8 * rank) % rank] = true;
  }
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (!listed[axis] || input[axis] != 1) shape.push_back(input[axis]);
  }
  if (shape.empty() && bug == "keeps_one_axis") shape = {1};
  const auto y = call.result(0, OC_FLOAT32, shape).view<float>();
  for (int64_t i = 0; i < x.size(); ++i) y[i] = x[i];
}

void add(const Call& call) {
  const auto x = call.input(0).view<const float>();
  const auto y = call.input(1).view<const float>();
  if (x.shape() != y.shape()) throw opconform::Unsupported("no broadcasting");
  const auto z = call.result(0, OC_FLOAT32, x.shape()).view<float>();
  for (int64_t i = 0; i < x.size(); ++i) z[i] = x[i] + y[i];
  if (strikes("rounding_mode", call)) std::fesetround(FE_UPWARD);
}

void softmax(const Call& call) {
  const auto x = call.input(0).view<const float>();
  const auto y = call.result(0, OC_FLOAT32, x.shape()).view<float>();
  const int64_t length = x.shape().back();
  for (int64_t start = 0; start < x.size(); start += length) {
    float largest = bug == "max_from_zero" ? 0 : -INFINITY;
    for (int64_t i = 0; i < (bug == "max_of_one_block" ? std::min<int64_t>(length, 1024) : length);
         ++i)
      largest = std::max(largest, x[start + i]);
    float total = 0;
    for (int64_t i = start; i < start + length; ++i) total += y[i] = std::exp(x[i] - largest);
    for (int64_t i = start; i < start + length; ++i) y[i] /= total;
  }
}

void set_up(opconform::Device& device) {
  bug = device.options.text("bug").value_or("");
  trigger_size = device.options.integer("at", -1, 0, INT32_MAX);
  wedge_file = device.options.text("wedge").value_or("");
  hang_file = device.options.text("hang_file").value_or("");
  compile_milliseconds = device.options.integer("compile_ms", 0, 0, INT32_MAX);
  device.relaxations = device.options.text("relaxation").value_or("");
  if (bug == "unavailable") throw opconform::Unavailable("no board is attached");
  if (bug == "crash_on_create") std::abort();
  device.libraries = "flawed=1.2";
  device.layouts = bug == "ignores_strides"                                    ? OC_LAYOUT_STRIDED
                   : bug.find("run") == std::string::npos && bug != "overread" ? OC_LAYOUT_ANY
                                                                               : 0;
  device.max_workers = 2;
  device.forward("atan", "float32", atan_forward).compile = compile_atan;
  device.backward("atan", "float32", atan_backward);
  device.forward("squeeze", "float32", squeeze).features = OC_VALIDATES;
  device.forward("add", "float32", add);
  opconform::Claim& last_axis = device.forward("softmax", "float32", softmax);
  last_axis.min_rank = 1;
  last_axis.attribute_values = "axis=-1";
}

}  // namespace

OPCONFORM_PLUGIN("flawed", set_up)
