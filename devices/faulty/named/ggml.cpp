// Faults in reading ggml's blocks. Each rewrites the bytes into what the faulty kernel takes them
// for.
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"

namespace opconform::faulty::ggml_faults {
namespace {

// The blocks are the last input. `misread(byte_at, i)` gives byte i of one, from its true bytes.
template <class Misread>
void run_misreading(const Call& call, std::string_view format, int64_t block_bytes,
                    Misread misread) {
  const size_t input = call.input_count() - 1;
  const Numbers bytes(call.input(input));
  const bool applies = call.attribute("format").text() == format && bytes.size() % block_bytes == 0;
  run_viewing(call, static_cast<int64_t>(input), [&](HookedEngine& engine, const Array& blocks) {
    if (!applies) return blocks;
    return engine.changed(blocks, [&](int64_t position, Number) -> Number {
      const int64_t i = position % block_bytes;
      return misread([&](int64_t j) { return static_cast<int>(bytes[position - i + j]); }, i);
    });
  });
}

// Byte j is taken to hold the values 2j and 2j + 1, as in most 4-bit formats, and not j and j + 16.
void q4_0_adjacent_nibbles(const Call& call) {
  run_misreading(call, "Q4_0", 18, [](const auto& byte_at, int64_t i) {
    const auto code = [&](int64_t value) { return byte_at(2 + value / 2) >> value % 2 * 4 & 15; };
    return i < 2 ? byte_at(i) : code(i - 2) | code(i - 2 + 16) << 4;
  });
}

// The last four runs get only the lower four bits of their scales and minima.
void q4_k_upper_scale_bits(const Call& call) {
  run_misreading(call, "Q4_K", 144, [](const auto& byte_at, int64_t i) {
    return i >= 4 && i < 12 ? byte_at(i) & 63 : byte_at(i);
  });
}

const NamedFaults faults{
    {"ggml_q4_0_adjacent_nibbles", "ggml_matmul", OC_FLOAT32, q4_0_adjacent_nibbles},
    {"ggml_q4_k_upper_scale_bits", "ggml_matmul", OC_FLOAT32, q4_k_upper_scale_bits},
};

}  // namespace
}  // namespace opconform::faulty::ggml_faults
