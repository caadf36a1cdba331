#include "reports/json_text.hpp"

namespace opconform {

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace opconform
