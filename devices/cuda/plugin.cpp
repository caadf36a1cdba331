// cuda: the portable ops on an NVIDIA GPU.
#include <opconform/device.hpp>

#include "devices/cuda/set_up.hpp"

OPCONFORM_PLUGIN("cuda", opconform::cuda::set_up)
