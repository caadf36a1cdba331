#pragma once

#include <functional>
#include <opconform/registration.hpp>
#include <string>

#include "graph.hpp"

namespace ggml_device {

// Adds the nodes of one op to a call's graph.
using Builder = std::function<Outputs(Graph&)>;

inline constexpr const char* kFloat32 = "float32";
inline constexpr const char* kFloat32And16 = "float32 float16";
inline constexpr const char* kFloats = "float32 float16 bfloat16";

// ggml's softplus is log(1 + exp(x)), as it is written.
inline constexpr const char* kSoftplusError = "softplus=1.2e-7";

struct Claims {
  opconform::Device& device;
  int threads;

  opconform::Claim& forward(const std::string& op, const char* dtypes, const Builder& build) const;
  // ggml differentiates only in float32.
  opconform::Claim& backward(const std::string& op, const Builder& build) const;
  void both(const std::string& op, const char* dtypes, const Builder& build,
            const char* attribute_values = "") const;
};

void claim_elementwise(const Claims& claims);
void claim_rows(const Claims& claims);
void claim_movement(const Claims& claims);
void claim_products(const Claims& claims);
void claim_images(const Claims& claims);
void claim_state(const Claims& claims);

}  // namespace ggml_device
