#include "devices/cuda_sim/ptx/tokens.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <string>

#include "devices/cuda_sim/ptx/errors.hpp"

namespace opconform::ptx {
namespace {

constexpr std::array<std::string_view, 5> kLineDirectives{".version", ".target", ".address_size",
                                                          ".file", ".loc"};

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

size_t length_of_token(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n", 2);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with('"')) return length_through(text, "\"", 1);
  size_t length = 0;
  while (length < text.size()) {
    const unsigned char letter = text[length];
    if (std::isalnum(letter) || letter == '_' || letter == '$' || letter == '%' || letter == '.') {
      ++length;
    } else if (text.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return std::max<size_t>(length, 1);
}

}  // namespace

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, length_of_token(text));
    const bool ends_with_line = token[0] == '.' && std::ranges::count(kLineDirectives, token) != 0;
    const bool is_blank = std::isspace(static_cast<unsigned char>(token[0])) ||
                          token.starts_with("//") || token.starts_with("/*");
    if (!ends_with_line && !is_blank) tokens.push_back(token);
    text.remove_prefix(ends_with_line ? length_through(text, "\n", 0) : token.size());
  }
  return tokens;
}

bool is_number(std::string_view token) {
  return token == "-" || (!token.empty() && std::isdigit(static_cast<unsigned char>(token[0])));
}

std::string_view Cursor::next() {
  if (is_at_end()) refuse("PTX that ends too soon");
  const std::string_view token = rest_.front();
  rest_ = rest_.subspan(1);
  return token;
}

bool Cursor::take(std::string_view token) { return peek() == token && !next().empty(); }

void Cursor::expect(std::string_view token) {
  if (!take(token)) refuse(std::string(peek()) + " in place of " + std::string(token));
}

void Cursor::skip_past(std::string_view token) {
  while (!take(token)) next();
}

uint64_t Cursor::number() {
  const bool is_negative = take("-");
  const std::string_view token = next();
  std::string_view digits = token.ends_with('U') ? token.substr(0, token.size() - 1) : token;
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.find_first_of(is_negative ? "xX" : "xXfFdD") == 1) {
    base = 16;
    digits.remove_prefix(2);
  }
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) refuse("the number " + std::string(token));
  return is_negative ? 0 - value : value;
}

void refuse(std::string_view what) {
  throw Declined("the interpreter does not know " + std::string(what));
}

}  // namespace opconform::ptx
