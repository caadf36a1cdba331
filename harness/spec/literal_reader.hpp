#pragma once

#include "harness/spec/spec_reader.hpp"

namespace opconform {

/// Reads a spec's "cases" and "invalid", and holds each against the reference: a case must be
/// valid and give what it expects, and an invalid call must be refused. Throws InputError.
std::vector<LiteralCase> read_literal_cases(const SpecSource& source, const Spec& spec);

/// Literal values as a tensor holds them. Throws InputError if an integer does not fit.
Tensor literal_tensor(const TensorType& type, const std::vector<Literal>& data);

Literal literal_at(const Tensor& tensor, int64_t position);

}  // namespace opconform
