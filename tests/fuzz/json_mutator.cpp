// Changing bytes nearly always breaks the syntax, which tests nothing but the JSON library.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

using Json = nlohmann::json;

void collect(Json& node, std::vector<Json*>& nodes) {
  nodes.push_back(&node);
  if (!node.is_structured()) return;
  for (Json& child : node) collect(child, nodes);
}

std::string mutated(std::string text) {
  const size_t size = text.size();
  text.resize(size + 16);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
  return text;
}

void mutate(Json& root, std::minstd_rand& random) {
  static const Json numbers = Json::parse(R"([0, 1, -1, 2, 3, -7, 64, 0.5, 1999, 2147483647,
    -2147483648, 1099511627776, 9223372036854775807, -9223372036854775808, 1e308, 1e-320])");
  static const Json oddities = Json::parse(R"([null, true, "", "nan", "-inf", "*", [], [[]], {}])");
  std::vector<Json*> nodes;
  collect(root, nodes);
  Json& node = *nodes[random() % nodes.size()];
  const Json other = *nodes[random() % nodes.size()];
  if (random() % 8 == 0) {
    node = oddities[random() % oddities.size()];
  } else if (node.is_number()) {
    node = numbers[random() % numbers.size()];
  } else if (node.is_boolean()) {
    node = !node.get<bool>();
  } else if (node.is_string()) {
    node = other.is_string() ? other : Json(mutated(node));
  } else if (node.is_structured() && !node.empty() && random() % 2 == 0) {
    node.erase(std::next(node.begin(), random() % node.size()));
  } else if (node.is_array() && !node.empty()) {
    node.push_back(Json(node[random() % node.size()]));
  } else {
    node = other;
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  Json root = Json::parse(data, data + size, nullptr, false, true);
  if (root.is_discarded() || random() % 10 == 0) return LLVMFuzzerMutate(data, size, most);
  mutate(root, random);
  const std::string text = root.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (text.size() > most) return LLVMFuzzerMutate(data, size, most);
  return std::ranges::copy(text, data).out - data;
}
