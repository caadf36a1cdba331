// Exceptions that a kernel throws, and their translation into the ABI's statuses.
#pragma once

#include <opconform/plugin.h>

#include <exception>
#include <stdexcept>
#include <string>

namespace opconform {

// An exception that stands for a status. Any other exception becomes OC_ERROR.
class Error : public std::runtime_error {
 public:
  Error(oc_status status, const std::string& reason)
      : std::runtime_error(reason), status_(status) {}
  oc_status status() const noexcept { return status_; }

 private:
  oc_status status_;
};

// The caller is at fault: a bad axis, shapes that clash, an unknown option.
struct Invalid : Error {
  explicit Invalid(const std::string& reason) : Error(OC_INVALID, reason) {}
};

// Declines this one case.
struct Unsupported : Error {
  explicit Unsupported(const std::string& reason) : Error(OC_UNSUPPORTED, reason) {}
};

// From set-up: there is no hardware or no driver.
struct Unavailable : Error {
  explicit Unavailable(const std::string& reason) : Error(OC_UNAVAILABLE, reason) {}
};

// A sticky error: the worker must be replaced before the next call.
struct Fatal : Error {
  explicit Fatal(const std::string& reason) : Error(OC_FATAL, reason) {}
};

// Runs `action`, and turns whatever it throws into a status and a text.
template <class Action>
oc_status to_status(oc_error* error, Action&& action) noexcept {
  try {
    action();
    return OC_OK;
  } catch (const Error& thrown) {
    return oc_fail(error, thrown.status(), "%s", thrown.what());
  } catch (const std::exception& thrown) {
    return oc_fail(error, OC_ERROR, "%s", thrown.what());
  } catch (...) {
    return oc_fail(error, OC_ERROR, "an exception that is not a std::exception");
  }
}

}  // namespace opconform
