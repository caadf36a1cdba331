// cuda_sim: the cuda device's own objects, on a simulated GPU.
#include <fstream>
#include <memory>
#include <opconform/device.hpp>
#include <string>
#include <utility>

#include "devices/cuda/set_up.hpp"
#include "devices/cuda_sim/simulator.hpp"
#include "devices/kernels/claims.hpp"

namespace opconform::cuda_sim {
namespace {

// When the device is destroyed, appends a line for each kernel: its launches and its name.
class LaunchLog {
 public:
  explicit LaunchLog(const std::string& path) : file_(path, std::ios::app) {
    if (!file_) throw Invalid("option launch_log: cannot write to " + path);
  }
  ~LaunchLog() {
    std::string lines;  // Written at once, since other workers append too.
    for (const auto& [stub, kernel] : simulator().kernels)
      lines += std::to_string(kernel.launches) + " " + kernel.demangled_name() + "\n";
    file_ << lines;
  }

 private:
  std::ofstream file_;
};

// To the cuda device, work that the simulator declined is an error like any other.
void run_or_decline(const Kernel& run, const Call& call, uint64_t most_instructions) {
  simulator().budget = ptx::Budget(most_instructions);
  simulator().declined.reset();
  try {
    run(call);
  } catch (const std::runtime_error&) {
    if (!simulator().declined) throw;
  }
  if (const auto& reason = simulator().declined) throw Unsupported(*reason);
}

std::shared_ptr<Memory> set_up(Device& device) {
  Options& options = device.options;
  simulator().freedoms = {
      .reverses_order = options.choice("order", {"forward", "reversed"}) == "reversed",
      .perturbs_approximations = options.flag("perturb", false)};
  const uint64_t most_instructions = options.integer("budget", 100, 1, 10'000) * 1'000'000;
  const std::optional<std::string> path = options.text("launch_log");
  const auto log = path ? std::make_shared<LaunchLog>(*path) : nullptr;

  std::shared_ptr<Memory> memory = cuda::set_up(device);
  device.instruction_set = "interpreted PTX";
  device.max_workers = kernels::kAnyNumberOfWorkers;
  for (Claim& claim : device.claims()) {
    claim.run = [run = std::move(claim.run), most_instructions, log](const Call& call) {
      run_or_decline(run, call, most_instructions);
    };
  }
  return memory;
}

}  // namespace
}  // namespace opconform::cuda_sim

OPCONFORM_PLUGIN("cuda_sim", opconform::cuda_sim::set_up)
