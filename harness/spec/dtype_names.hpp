#pragma once

#include "reference/numbers/dtype.hpp"
#include "text/json_node.hpp"

namespace opconform {

std::vector<std::string> dtype_names();

/// Both also understand common spellings such as fp16, half and torch.float. Throw InputError.
DType parse_dtype(std::string_view text);
DType read_dtype(const JsonNode& node);

}  // namespace opconform
