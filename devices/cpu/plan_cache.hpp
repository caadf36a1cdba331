// Plans for recent kinds of call. For small tensors, planning costs more than computing.
#pragma once

#include <deque>
#include <memory>
#include <opconform/call.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "devices/cpu/planner.hpp"
#include "devices/kernels/catalogue.hpp"

namespace opconform::cpu {

class PlanCache {
 public:
  // Validates the call and declares its results. Null if oneDNN cannot do it. An op must always
  // come with the same recipe for one dtype, direction and `epilogue`, which tells post-ops apart.
  std::shared_ptr<Plan> plan_for(const kernels::Op& op, const Recipe& recipe, const Call& call,
                                 const std::string& epilogue = "");

 private:
  struct Entry {
    std::vector<kernels::Operand> results;
    std::string result_layouts;
    std::shared_ptr<Plan> plan;
  };

  void keep(const std::string& signature, Entry entry);

  Runtime runtime_;
  std::unordered_map<std::string, Entry> entries_;
  std::deque<std::string> signatures_;  // Oldest first.
};

}  // namespace opconform::cpu
