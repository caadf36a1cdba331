#pragma once

#include <memory>
#include <opconform/memory.hpp>
#include <opconform/registration.hpp>

namespace opconform::cuda {

// Opens the GPU, and claims the portable ops on it. Refuses any option that is still unread.
std::shared_ptr<Memory> set_up(Device& device);

}  // namespace opconform::cuda
