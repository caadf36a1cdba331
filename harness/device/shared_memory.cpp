#include "harness/device/shared_memory.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace opconform {

std::optional<SharedMemory> SharedMemory::make() {
  using wire::SharedFrames;
  constexpr std::string_view kToken = "opconform requests";
  Descriptor file(memfd_create("opconform", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (ftruncate(file.get(), SharedFrames::kBytesOfFile) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    return std::nullopt;
  auto requests =
      SharedFrames::map(file.get(), SharedFrames::Direction::requests, PROT_READ | PROT_WRITE);
  auto replies =
      SharedFrames::map(file.get(), SharedFrames::Direction::replies, PROT_READ | PROT_WRITE);
  if (!requests || !replies) return std::nullopt;
  wire::Bytes token(kToken.begin(), kToken.end());
  requests->append(token, 0);
  return SharedMemory{std::move(file), std::move(*requests), std::move(*replies), std::move(token)};
}

}  // namespace opconform
