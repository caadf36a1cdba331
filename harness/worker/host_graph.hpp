#pragma once

#include <list>

#include "harness/worker/protocol.hpp"

namespace opconform::worker {

/// Attributes as a plugin sees them. Borrows them.
class HostAttributes {
 public:
  explicit HostAttributes(const std::vector<wire::Attribute>& attributes);
  HostAttributes(const HostAttributes&) = delete;
  HostAttributes& operator=(const HostAttributes&) = delete;

  [[nodiscard]] size_t size() const { return pointers_.size(); }
  [[nodiscard]] const oc_attribute* const* data() const { return pointers_.data(); }

 private:
  std::vector<oc_attribute> attributes_;
  std::vector<const oc_attribute*> pointers_;
};

/// The oc_graph that a compiler is handed. Borrows the request, which must have a graph.
class HostGraph {
 public:
  explicit HostGraph(const wire::Request& request);
  HostGraph(const HostGraph&) = delete;
  HostGraph& operator=(const HostGraph&) = delete;

  [[nodiscard]] const oc_graph* get() const { return &graph_; }

 private:
  /// Copies, since the bytes of a request are not aligned.
  std::list<wire::Bytes> constants_;
  std::list<HostAttributes> attributes_;
  std::list<oc_value> values_;
  std::list<oc_step> steps_;
  std::vector<const oc_value*> value_pointers_;
  std::vector<const oc_step*> step_pointers_;
  oc_graph graph_{};
};

}  // namespace opconform::worker
