#include "devices/cuda_sim/simulator.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "devices/cuda_sim/ptx/assembler.hpp"
#include "devices/cuda_sim/ptx/errors.hpp"

namespace opconform::cuda_sim {

std::string RegisteredKernel::demangled_name() const {
  const std::string mangled(name);
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? demangled.get() : mangled;
}

cudaError_t Simulator::perform(cudaStream_t on, const std::function<void()>& work) {
  if (is_lost_) return cudaErrorLaunchFailure;
  // On a GPU, work on another stream could overlap this one's, which would not be noticed here.
  if (on != stream())
    return fail(cudaErrorInvalidResourceHandle, "work on a stream other than the one created");
  try {
    work();
    return cudaSuccess;
  } catch (const std::bad_alloc&) {
    return fail(cudaErrorMemoryAllocation, "out of memory");
  } catch (const ptx::Declined& reason) {
    declined = reason.what();
    return fail(cudaErrorNotSupported, reason.what());
  } catch (const ptx::Fault& fault) {
    is_lost_ = true;
    return fail(cudaErrorLaunchFailure, fault.what());
  }
}

const ptx::Program& Simulator::program_of(RegisteredKernel& kernel) {
  std::optional<ptx::Module>& module = kernel.unit->module;
  if (!module) module.emplace(kernel.unit->ptx, memory);
  if (!kernel.program) kernel.program = ptx::assemble(*module, kernel.name);
  return *kernel.program;
}

cudaError_t Simulator::launch(const void* kernel, dim3 grid, dim3 block, void** arguments,
                              size_t dynamic_shared_bytes, cudaStream_t on) {
  RegisteredKernel& registered = kernels.at(kernel);
  cudaError_t refusal = cudaSuccess;
  const cudaError_t status = perform(on, [&] {
    const ptx::Program& program = program_of(registered);
    ptx::Launch launch{{grid.x, grid.y, grid.z},
                       {block.x, block.y, block.z},
                       std::vector<std::byte>(program.parameter_bytes)};
    if (!ptx::is_within_limits(program, launch, dynamic_shared_bytes)) {
      refusal = fail(cudaErrorInvalidConfiguration,
                     "a grid, block or shared memory that is beyond the limits, for " +
                         registered.demangled_name());
      return;
    }
    for (const auto [offset, bytes] : program.parameters)
      std::memcpy(&launch.parameters[offset], *arguments++, bytes);
    try {
      ptx::run_grid(program, std::move(launch), memory, freedoms, budget);
    } catch (const ptx::Fault& fault) {
      throw ptx::Fault(fault.what() + (", in " + registered.demangled_name()));
    }
    ++registered.launches;
  });
  return status != cudaSuccess ? status : refusal;
}

cudaError_t Simulator::attributes_of(const void* kernel, cudaFuncAttributes& attributes) {
  const std::string_view text = kernels.at(kernel).unit->ptx;
  constexpr std::string_view kTarget = ".target sm_";
  const size_t target = text.find(kTarget);
  if (target == std::string_view::npos)
    return fail(cudaErrorNoKernelImageForDevice, "the build has no uncompressed PTX");
  attributes = {};
  attributes.ptxVersion = std::atoi(&text[target + kTarget.size()]);
  return cudaSuccess;
}

cudaError_t Simulator::fail(cudaError_t status, std::string message) {
  messages_[status] = std::move(message);
  return last_error_ = status;
}

cudaError_t Simulator::last_error(bool clears) {
  return clears && !is_lost_ ? std::exchange(last_error_, cudaSuccess) : last_error_;
}

Simulator& simulator() {
  static Simulator only;
  return only;
}

}  // namespace opconform::cuda_sim
