// The simulated GPU, behind the functions of the CUDA runtime and cuBLAS.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "devices/cuda_sim/ptx/grid.hpp"
#include "devices/cuda_sim/ptx/module.hpp"

namespace opconform::cuda_sim {

// The modules and programs are made when they are first needed.
struct TranslationUnit {
  std::string_view ptx;
  std::optional<ptx::Module> module;
};

struct RegisteredKernel {
  TranslationUnit* unit;
  std::string_view name;
  std::optional<ptx::Program> program;
  uint64_t launches = 0;

  std::string demangled_name() const;
};

// Work is done as soon as it is asked for, and there is one stream.
class Simulator {
 public:
  ptx::GlobalMemory memory;
  ptx::Freedoms freedoms;
  ptx::Budget budget{UINT64_MAX};
  std::deque<TranslationUnit> units;
  // By the address of the host function that stands for each.
  std::map<const void*, RegisteredKernel> kernels;
  // Why work was last refused that a GPU would have done.
  std::optional<std::string> declined;

  cudaStream_t stream() { return reinterpret_cast<cudaStream_t>(this); }

  // Turns what `work` throws into a status. After a ptx::Fault no more work is done, as a GPU's
  // context is lost after an illegal address.
  cudaError_t perform(cudaStream_t on, const std::function<void()>& work);
  cudaError_t launch(const void* kernel, dim3 grid, dim3 block, void** arguments,
                     size_t dynamic_shared_bytes, cudaStream_t on);
  cudaError_t attributes_of(const void* kernel, cudaFuncAttributes& attributes);

  // Keeps the status for cudaGetLastError, and the message for cudaGetErrorString.
  cudaError_t fail(cudaError_t status, std::string message);
  cudaError_t last_error(bool clears);
  const char* message_for(cudaError_t status) { return messages_[status].c_str(); }

 private:
  const ptx::Program& program_of(RegisteredKernel& kernel);

  cudaError_t last_error_ = cudaSuccess;
  bool is_lost_ = false;
  std::map<cudaError_t, std::string> messages_;
};

// The runtime's functions take no context, so a process has one simulator.
Simulator& simulator();

}  // namespace opconform::cuda_sim
