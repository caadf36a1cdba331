// The PTX of one translation unit.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "devices/cuda_sim/ptx/global_memory.hpp"
#include "devices/cuda_sim/ptx/tokens.hpp"

namespace opconform::ptx {

// A parameter, or a variable in memory.
struct Variable {
  std::string_view name;
  uint64_t element_bytes = 0;
  uint64_t bytes = 0;
  uint64_t alignment = 0;
};

// Reads what follows a state space, such as ".align 8 .b8 name[16]".
Variable read_variable(Cursor& cursor);

// Only finds where each definition is, so PTX that no launch needs may be of any kind.
class Module {
 public:
  // Borrows both. The module's global variables are put in `memory` as kernels come to use them.
  Module(std::string_view text, GlobalMemory& memory);

  // The tokens of a function or a variable, from the directive that says which it is.
  Cursor definition(std::string_view name) const;
  uint64_t address_of_global(std::string_view name);

 private:
  void index(std::span<const std::string_view> statement);

  GlobalMemory& memory_;
  std::vector<std::string_view> tokens_;
  std::unordered_map<std::string_view, std::span<const std::string_view>> definitions_;
  std::unordered_map<std::string_view, uint64_t> addresses_;
};

}  // namespace opconform::ptx
