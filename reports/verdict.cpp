#include "reports/verdict.hpp"

#include <numeric>

#include "text/wording.hpp"

namespace opconform {

Counts& Counts::operator+=(const Counts& more) {
  for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += more.counts_[i];
  return *this;
}

int64_t Counts::total() const {
  return std::accumulate(counts_.begin(), counts_.end(), int64_t{0});
}

int64_t Counts::failures() const {
  return (*this)[Verdict::fail] + (*this)[Verdict::crash] + (*this)[Verdict::timeout];
}

std::string Counts::summary() const {
  std::string text;
  for (size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] != 0)
      text +=
          (text.empty() ? "" : ", ") + grouped(counts_[i]) + " " + std::string(kVerdictNames[i]);
  }
  return text.empty() ? "no cases" : text;
}

}  // namespace opconform
