// The process-wide settings of oneDNN, and its engine and stream.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <opconform/options.hpp>
#include <string>

namespace opconform::cpu {

// Applies the options isa= and threads=. oneDNN takes a limit on the instruction set only once per
// process, before it generates any code.
void configure_onednn(Options& options);

// Such as "2.6.3".
std::string onednn_version();
// The best that oneDNN will generate code for.
std::string effective_instruction_set();
// Whether that has AVX512_BF16, whose conversions and products flush subnormals by design.
bool flushes_bfloat16();

// Shares ownership of the engine and stream with its copies.
struct Runtime {
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream{engine};
};

}  // namespace opconform::cpu
