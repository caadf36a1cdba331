#pragma once

#include <optional>
#include <string>

#include <memory>
#include "reference/numbers/relaxation.hpp"
#include "reference/tensor.hpp"

namespace opconform {

/// The type that a device gives one of its results.
struct ReportedType {
  /// Empty if it is none of opconform's dtypes, and then `other_dtype` names it.
  std::optional<DType> dtype;
  std::string other_dtype;
  Shape shape;

  bool operator==(const ReportedType&) const = default;
  [[nodiscard]] std::string_view dtype_name() const {
    return dtype ? name_of(*dtype) : other_dtype;
  }
};

struct ReturnedTensor {
  ReportedType type;
  /// Dense and row-major. May be empty if the type is not the expected one.
  Bytes data;
  /// If these are only some elements of a larger result: its shape, and where each of them was.
  Shape whole_shape;
  IndexMap origins;
  /// That result, if the call repeats slices. Only evidence needs it.
  std::shared_ptr<const Bytes> whole_data;

  bool operator==(const ReturnedTensor& other) const {
    return type == other.type && data == other.data;
  }
};

/// Memory that changed although it should not have.
struct MemoryDamage {
  /// Elements of a read-only tensor changed, rather than the guards or gaps around a tensor.
  bool in_elements = false;
  std::string description;
};

enum class CallStatus : uint8_t {
  ok,
  /// The device says that the call is not valid.
  invalid,
  /// The device declines it.
  unsupported,
  error,
  /// The device can no longer be used, or gave a status that means nothing.
  broken
};

/// What a device did with one call.
struct CallOutcome {
  CallStatus status = CallStatus::ok;
  std::string message;
  std::string implementation;
  std::vector<std::optional<ReturnedTensor>> results;
  /// If the call repeats slices, `results` has the lowest copy of each element, and this the
  /// highest. Wrong copies go before right ones. Empty if all copies were the same.
  std::vector<std::optional<ReturnedTensor>> highest_copies;
  /// For the gradient of a random op: the results of the forward call with the same arguments.
  std::vector<std::optional<ReturnedTensor>> forward_results;
  /// The types of the results, as compilation reported them.
  std::vector<std::optional<ReportedType>> compiled;
  std::vector<MemoryDamage> damage;
};

/// A crash or a timeout that kept a device from answering.
struct Death {
  bool timed_out = false;
  std::string message;
};

/// What a device declared about a case before running it.
struct Promises {
  Relaxations relaxations;
  bool compilation_reports_types = false;
};

class KnownFailure;

/// A known failure that one of a graph's ops shows alone, on the data that it meets in the graph.
struct KnownStep {
  const KnownFailure* entry = nullptr;
  /// The error that it excuses in the graph, as a share of a result's largest element.
  double share_excused = 0;
  /// That element counts as at least this large, since later steps may cancel what the op gave.
  double least_scale = 0;
};

/// What a device did with one case, before it is judged.
struct Execution {
  Promises promises;
  /// The outcome of each call that was answered before any crash or timeout.
  std::vector<CallOutcome> calls;
  std::optional<Death> death;
  /// What the device printed.
  std::string output;
  /// Why the case was skipped. Empty if it ran.
  std::string skipped;
  KnownStep known_step;
};

}  // namespace opconform
