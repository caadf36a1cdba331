// A generic address says in its top bits which memory it is in. No such address is valid on the
// host, so host code that follows one crashes, as it would with a real GPU.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opconform::ptx {

enum class Space : uint8_t { kHost, kGlobal, kShared, kLocal, kParameters };

constexpr uint64_t window_of(Space space) { return uint64_t{static_cast<uint8_t>(space)} << 58; }
constexpr Space space_of(uint64_t address) { return static_cast<Space>(address >> 58); }

// What memory holds until it is written: NaN as any float, and -1 as an index.
inline constexpr std::byte kUnwritten{0xff};

}  // namespace opconform::ptx
