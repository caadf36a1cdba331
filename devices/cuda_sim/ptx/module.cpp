#include "devices/cuda_sim/ptx/module.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "devices/cuda_sim/ptx/opcode.hpp"

namespace opconform::ptx {

Variable read_variable(Cursor& cursor) {
  Variable variable;
  if (cursor.take(".align")) variable.alignment = cursor.number();
  variable.element_bytes = type_named(cursor.next().substr(1)).bits / 8;
  if (cursor.take(".ptr")) {  // What follows describes the memory that it points to.
    cursor.skip_past(".align");
    cursor.number();
  }
  variable.name = cursor.next();
  variable.bytes = variable.element_bytes;
  while (cursor.take("[")) {
    variable.bytes *= cursor.number();
    cursor.expect("]");
  }
  variable.alignment = std::max({variable.alignment, variable.element_bytes, uint64_t{1}});
  return variable;
}

Module::Module(std::string_view text, GlobalMemory& memory)
    : memory_(memory), tokens_(tokenize(text)) {
  size_t first = 0;
  int depth = 0;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i] == "{") ++depth;
    if (tokens_[i] == "}") --depth;
    if (depth > 0 || (tokens_[i] != ";" && tokens_[i] != "}")) continue;
    index(std::span(tokens_).subspan(first, i + 1 - first));
    first = i + 1;
  }
}

void Module::index(std::span<const std::string_view> statement) {
  if (statement[0] == ".visible" || statement[0] == ".weak") statement = statement.subspan(1);
  Cursor cursor(statement);
  if (cursor.take(".entry") || cursor.take(".func")) {
    if (statement.back() == ";") return;  // Only a prototype.
    if (cursor.take("(")) cursor.skip_past(")");
  }
  while (cursor.peek().starts_with('.') || is_number(cursor.peek())) cursor.next();
  definitions_.emplace(cursor.peek(), statement);
}

Cursor Module::definition(std::string_view name) const {
  const auto found = definitions_.find(name);
  if (found == definitions_.end()) refuse("the name " + std::string(name));
  return Cursor(found->second);
}

uint64_t Module::address_of_global(std::string_view name) {
  if (const auto found = addresses_.find(name); found != addresses_.end()) return found->second;
  Cursor cursor = definition(name);
  if (!cursor.take(".const")) cursor.expect(".global");
  const Variable variable = read_variable(cursor);
  std::vector<std::byte> image;
  if (cursor.take("=")) {
    cursor.take("{");
    do {
      const uint64_t bits = cursor.number();
      const auto element = std::as_bytes(std::span(&bits, 1)).first(variable.element_bytes);
      image.insert(image.end(), element.begin(), element.end());
    } while (cursor.take(","));
  }
  image.resize(variable.bytes);
  const uint64_t address = memory_.allocate(variable.bytes);
  std::ranges::copy(image, memory_.locate(address, variable.bytes));
  return addresses_[variable.name] = address;
}

}  // namespace opconform::ptx
