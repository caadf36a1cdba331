#pragma once

#include <string>
#include <vector>

/// What ATen and ONNX call the catalogue's ops.
namespace opconform {

/// The ops that stand for a name such as aten::add_.Tensor, torch.ops.aten.mm or Gemm. Empty if it
/// is no such name. Throws InputError if it has a framework's prefix, and no op stands for it.
std::vector<std::string> ops_for_framework_name(const std::string& name);

/// Those with this prefix, "aten::" or "onnx::", that are first of all this op.
std::vector<std::string> framework_names_of(const std::string& op, const std::string& prefix);

}  // namespace opconform
