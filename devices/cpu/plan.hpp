// A sequence of oneDNN primitives, created once and run on any number of calls.
#pragma once

#include <cstdint>
#include <opconform/call.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "devices/cpu/onednn_api.hpp"
#include "devices/cpu/runtime.hpp"
#include "devices/kernels/engine.hpp"

namespace opconform::cpu {

// Memory in some layout: part of one of the call's tensors, or a temporary that it shares.
struct Buffer {
  api::Layout layout;
  std::optional<kernels::Operand> operand;
  int64_t byte_offset = 0;
  dnnl::memory temporary;

  // The same bytes, read another way.
  Buffer as(const api::Layout& other) const { return {other, operand, byte_offset, temporary}; }
};

// Pairs of DNNL_ARG_* and what to pass for it.
using Arguments = std::vector<std::pair<int, Buffer>>;

// Owns its primitives and temporaries, and keeps nothing of the call that it was made from.
struct Plan {
  struct Stage {
    dnnl::primitive primitive;
    Arguments arguments;
  };

  Runtime runtime;
  std::string implementation;
  std::vector<Stage> stages;

  // False if the call's result overwrites an input where oneDNN does not allow that.
  bool suits(const Call& call) const;
  void execute(const Call& call);
};

}  // namespace opconform::cpu
