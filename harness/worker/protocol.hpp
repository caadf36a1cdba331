#pragma once

#include <opconform/plugin.h>

#include <string_view>

#include "harness/worker/wire.hpp"

/// A worker reads one Load and answers Loaded. Then it answers each Request with one Reply, and the
/// end of its input with an empty one, once the device is destroyed.
namespace opconform::wire {

/// Written to the worker's standard error after each message, so that printed text can be matched
/// to its call.
inline constexpr std::string_view kOutputSeparator =
    "\x1e"
    "opconform"
    "\x1e";

/// Beyond this, a result's index is taken for garbage.
inline constexpr size_t kMostResults = 4096;
/// The limit on a plugin's names and messages, in bytes. Longer ones are cut.
inline constexpr size_t kLongestText = sizeof(oc_error);
/// The most bytes that a reply holds of results whose type is wrong anyway.
inline constexpr size_t kMostUnexpectedBytes = 1 << 20;

struct Option {
  std::string key;
  std::string value;

  void fields(auto& archive) { archive(key, value); }
};

struct Load {
  std::string plugin;
  std::vector<Option> options;
  /// What the requests in shared memory hold at first, or nothing if none is offered. A worker that
  /// was started through some wrapper may not have inherited that memory.
  Bytes shared_token;

  void fields(auto& archive) { archive(plugin, options, shared_token); }
};

/// The lists of function=figure that a device or a claim declares.
struct Figures {
  std::string ulp;
  std::string absolute_error;

  void fields(auto& archive) { archive(ulp, absolute_error); }
};

/// An oc_claim, with its defaults filled in.
struct Claim {
  std::string op;
  std::string dtypes;
  uint32_t directions = 0;
  uint32_t modes = 0;
  std::string operand_dtypes;
  std::string attribute_values;
  std::string relaxations;
  uint32_t features = 0;
  int32_t min_rank = 0;
  int32_t max_rank = 0;
  int64_t min_extent = 0;
  int64_t max_extent = 0;
  int64_t last_extent_multiple = 0;
  Figures figures;
  std::string graph_ops;

  void fields(auto& archive) {
    archive(op, dtypes, directions, modes, operand_dtypes, attribute_values, relaxations, features,
            min_rank, max_rank, min_extent, max_extent, last_extent_multiple, figures, graph_ops);
  }
};

struct Loaded {
  oc_status status = OC_OK;
  std::string message;
  std::string name;
  std::string version;
  std::string libraries;
  std::string instruction_set;
  std::string relaxations;
  Figures figures;
  uint32_t layouts = 0;
  uint32_t max_workers = 1;
  bool moves_whole_tensors = false;
  std::vector<Claim> claims;
  bool shares_memory = false;

  void fields(auto& archive) {
    archive(status, message, name, version, libraries, instruction_set, relaxations, figures,
            layouts, max_workers, moves_whole_tensors, claims, shares_memory);
  }
};

struct Type {
  oc_dtype dtype = 0;
  std::vector<int64_t> shape;

  bool operator==(const Type&) const = default;
  void fields(auto& archive) { archive(dtype, shape); }
};

/// A tensor for the worker to lay out in device memory.
struct Operand {
  Type type;
  std::vector<int64_t> strides;
  /// In elements, from the start of the buffer to index zero.
  int64_t offset = 0;
  /// Dense and row-major. For a result, the poison. One element alone stands for them all.
  BorrowedBytes data;
  /// The input that a result overwrites.
  std::optional<uint32_t> in_place_of;
  /// The tensor is dense, and holds `data` this many times.
  int64_t copies = 1;
  /// An input that the op always updates, or the result that it is. A device need not ask for that.
  bool is_state = false;

  void fields(auto& archive) {
    archive(type, strides, offset, data, in_place_of, copies, is_state);
  }
};

using Operands = std::vector<std::optional<Operand>>;

struct Attribute {
  std::string name;
  int32_t kind = OC_ATTRIBUTE_NULL;
  int64_t integer = 0;
  double real = 0;
  std::string text;
  std::vector<int64_t> integers;

  void fields(auto& archive) { archive(name, kind, integer, real, text, integers); }
};

/// An index into a graph's values, or OC_ABSENT.
using ValueIds = std::vector<int32_t>;

struct Value {
  std::string name;
  Type type;
  uint32_t dynamic_axes = 0;
  bool is_constant = false;
  /// The cotangent of a result that nothing reads.
  bool is_zero = false;

  void fields(auto& archive) { archive(name, type, dynamic_axes, is_constant, is_zero); }
};

/// A call within a graph. Its fields mean what a Request's do.
struct Step {
  std::string op;
  uint32_t direction = OC_FORWARD;
  oc_dtype dtype = 0;
  uint32_t claim = 0;
  std::vector<Attribute> attributes;
  ValueIds inputs;
  uint32_t variadic_count = 0;
  ValueIds outputs;
  ValueIds cotangents;
  ValueIds results;

  void fields(auto& archive) {
    archive(op, direction, dtype, claim, attributes, inputs, variadic_count, outputs, cotangents,
            results);
  }
};

/// A compiler gets the forward steps and the outputs. An eager device gets every call that it is to
/// make, and the values that the request's cotangents and results are.
struct Graph {
  std::vector<Value> values;
  std::vector<Step> steps;
  ValueIds outputs;
  ValueIds cotangents;
  ValueIds results;
  /// The dynamic extent in the case's first run, for which a compiler reports its shapes.
  int64_t first_size = 0;

  void fields(auto& archive) { archive(values, steps, outputs, cotangents, results, first_size); }
};

struct Request {
  std::string op;
  uint32_t direction = OC_FORWARD;
  uint32_t mode = OC_EAGER;
  oc_dtype dtype = 0;
  uint32_t claim = 0;
  std::vector<Attribute> attributes;
  Operands inputs;
  uint32_t variadic_count = 0;
  Operands outputs;
  Operands cotangents;
  /// The results that the device should ask for. An invalid call has none.
  Operands results;
  /// The next request belongs to the same case, and must meet the same device.
  bool has_sequel = false;
  std::optional<Graph> graph;

  void fields(auto& archive) {
    archive(op, direction, mode, dtype, claim, attributes, inputs, variadic_count, outputs,
            cotangents, results, has_sequel, graph);
  }
};

struct Returned {
  Type type;
  /// Dense and row-major. May be empty if the type is not the expected one.
  Bytes data;

  bool operator==(const Returned&) const = default;
  void fields(auto& archive) { archive(type, data); }
};

enum class Role : uint8_t { input, output, cotangent, result, scratch, intermediate };

/// Bytes that changed although they should not have.
struct Damage {
  Role role = Role::input;
  uint32_t index = 0;
  /// Elements of a read-only tensor changed, rather than the guards or gaps around a tensor.
  bool in_elements = false;
  /// Of the first changed byte, from the tensor's lowest address.
  int64_t byte = 0;
  int64_t tensor_bytes = 0;

  void fields(auto& archive) { archive(role, index, in_elements, byte, tensor_bytes); }
};

struct Reply {
  /// Any stage but `done` only announces which time limit applies next.
  enum class Stage : uint8_t { done, compiling, running };

  Stage stage = Stage::done;
  oc_status status = OC_OK;
  std::string message;
  std::string implementation;
  std::vector<std::optional<Returned>> results;
  /// What compile reported, in graph mode.
  std::vector<std::optional<Type>> compiled;
  std::vector<Damage> damage;
  /// The worker cannot be trusted any more, and ends after this reply.
  bool is_last = false;
  /// How many requests the worker answered before this one.
  uint64_t number = 0;

  void fields(auto& archive) {
    archive(stage, status, message, implementation, results, compiled, damage, is_last, number);
  }
};

}  // namespace opconform::wire
