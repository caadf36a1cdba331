// Runs a few lines of PTX as a kernel.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "devices/cuda_sim/ptx/assembler.hpp"
#include "devices/cuda_sim/ptx/errors.hpp"
#include "devices/cuda_sim/ptx/grid.hpp"

namespace opconform::ptx {

// The body has the registers %a, %b, %c and %p. %own points to the thread's own 8 bytes of the
// result, which start as 0, and %t is its number in the block. `tile` is 256 bytes of shared
// memory.
struct PtxKernel {
  std::string body;
  uint32_t threads = 1;
  uint32_t blocks = 1;
  Freedoms freedoms;
  std::string before;
  uint64_t budget = 1'000'000;

  std::vector<uint64_t> run() const {
    const std::string text = ".version 8.0\n.target sm_90\n" + before + R"(
      .visible .entry kernel(.param .u64 result) {
        .reg .b64 %a, %b, %c, %t, %own;
        .reg .pred %p;
        .shared .align 8 .b8 tile[256];
        ld.param.u64 %own, [result];
        mov.u32 %t, %tid.x;  // A comment.
        mad.lo.u32 %a, %ctaid.x, %ntid.x, %t;
        mad.wide.u32 %own, %a, 8, %own;
      )" + body + "}";
    GlobalMemory memory;
    Module module(text, memory);
    std::vector<uint64_t> result(threads * blocks);
    const size_t bytes = result.size() * sizeof result[0];
    const uint64_t address = memory.allocate(bytes);
    std::memset(memory.locate(address, bytes), 0, bytes);
    Launch launch{{blocks, 1, 1}, {threads, 1, 1}, std::vector<std::byte>(sizeof address)};
    std::memcpy(launch.parameters.data(), &address, sizeof address);
    Budget left(budget);
    run_grid(assemble(module, "kernel"), launch, memory, freedoms, left);
    std::memcpy(result.data(), memory.locate(address, bytes), bytes);
    return result;
  }

  // The message of the exception that ends it, or nothing if it runs to its end.
  template <class Exception>
  std::string stops_with() const {
    try {
      run();
    } catch (const Exception& thrown) {
      return thrown.what();
    }
    return "";
  }
};

}  // namespace opconform::ptx
