#include "devices/cuda_sim/fatbin.hpp"

#include <fatbinary_section.h>

#include <cstdint>
#include <cstring>

namespace opconform::cuda_sim {
namespace {

// NVIDIA does not document these two headers. Later fields are skipped by their stated size.
struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t content_bytes;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t content_bytes;
};

constexpr uint32_t kContainerMagic = 0xba55ed50;
constexpr uint16_t kPtxEntry = 1;

template <class Header>
Header header_at(const char* place) {
  Header header;
  std::memcpy(&header, place, sizeof header);
  return header;
}

}  // namespace

std::string_view embedded_ptx(const void* wrapper) {
  const auto* start =
      reinterpret_cast<const char*>(static_cast<const __fatBinC_Wrapper_t*>(wrapper)->data);
  const auto container = header_at<ContainerHeader>(start);
  if (container.magic != kContainerMagic) return {};
  std::string_view entries(start + container.header_bytes, container.content_bytes);
  while (!entries.empty()) {
    const auto entry = header_at<EntryHeader>(entries.data());
    const std::string_view content = entries.substr(entry.header_bytes, entry.content_bytes);
    const std::string_view text = content.substr(0, content.find('\0'));
    if (entry.kind == kPtxEntry && text.find("\n.version") != std::string_view::npos) return text;
    entries.remove_prefix(entry.header_bytes + content.size());
  }
  return {};
}

}  // namespace opconform::cuda_sim
