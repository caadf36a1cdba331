#include "devices/cpu/vector_math.hpp"

#ifdef __x86_64__
#include <dlfcn.h>
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>

namespace opconform::cpu {
namespace {

constexpr int64_t kLanes = 8;

using EightFloats = __m256 (*)(__m256);

// glibc allows these 4 ULP, and their specs allow at least as much.
std::map<std::string, void*, std::less<>> load_vector_functions() {
  std::map<std::string, void*, std::less<>> functions;
  void* const library = __builtin_cpu_supports("avx2") ? dlopen("libmvec.so.1", RTLD_NOW) : nullptr;
  if (library == nullptr) return functions;
  for (const std::string op : {"acos", "asin", "atan", "cos", "erf", "sin", "tan"}) {
    if (void* const function = dlsym(library, ("_ZGVdN8v_" + op + "f").c_str()))
      functions[op] = function;
  }
  return functions;
}

[[gnu::target("avx2")]] void apply_by_eights(void* address, const float* x, float* y,
                                             int64_t count) {
  const auto function = reinterpret_cast<EightFloats>(address);
  int64_t done = 0;
  for (; done + kLanes <= count; done += kLanes)
    _mm256_storeu_ps(y + done, function(_mm256_loadu_ps(x + done)));
  std::array<float, kLanes> tail{};
  std::copy(x + done, x + count, tail.begin());
  _mm256_storeu_ps(tail.data(), function(_mm256_loadu_ps(tail.data())));
  std::copy_n(tail.begin(), count - done, y + done);
}

void* address_of(std::string_view op) {
  static const auto functions = load_vector_functions();
  const auto function = functions.find(op);
  return function == functions.end() ? nullptr : function->second;
}

}  // namespace

bool has_vectorised(std::string_view op) { return address_of(op) != nullptr; }

bool apply_vectorised(std::string_view op, std::span<const float> x, float* y) {
  void* const address = address_of(op);
  if (address != nullptr) apply_by_eights(address, x.data(), y, std::ssize(x));
  return address != nullptr;
}

}  // namespace opconform::cpu
#else
bool opconform::cpu::has_vectorised(std::string_view) { return false; }
bool opconform::cpu::apply_vectorised(std::string_view, std::span<const float>, float*) {
  return false;
}
#endif
