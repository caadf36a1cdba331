#include "harness/spec/form.hpp"

#include <fmt/format.h>

#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "harness/spec/spec.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

bool is_symbol(const std::string& word) {
  const std::string name = is_run(word) ? word.substr(3) : word;
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !word.empty() && std::ranges::all_of(name, allowed);
}

void require_symbol(const Form& form, const std::string& symbol, const JsonNode& node) {
  const std::vector<std::string> symbols = form.symbols();
  if (std::ranges::count(symbols, symbol) == 0) node.fail(unknown_name("symbol", symbol, symbols));
}

bool is_symbolic_real(const AttributeSpec& attribute, const std::string& text) {
  return attribute.type == AttributeType::real && !parse_number<double>(text);
}

AttributeTemplate read_template(const Form& form, const AttributeSpec& attribute,
                                const JsonNode& node) {
  const bool is_integer =
      attribute.type == AttributeType::integer || attribute.type == AttributeType::axis;
  AttributeTemplate result;
  if (is_integer && node.is_text() && node.text().starts_with('@')) {
    result.axis_of = node.text().substr(1);
    const auto names_it = [&](const Dimension& dimension) { return dimension.is(result.axis_of); };
    if (form.operands.empty() || std::ranges::none_of(form.operands.front().shape, names_it)) {
      node.fail(fmt::format(R"(the first input has no dimension "{}")", result.axis_of));
    }
  } else if (node.is_text() && (is_integer || is_symbolic_real(attribute, node.text()))) {
    result.dimensions = {Dimension(node)};
  } else if (attribute.is_list() && node.is_array()) {
    result.dimensions = read_symbolic_shape(node);
  } else {
    result.literal = read_attribute(attribute, node);
  }
  for (const Dimension& dimension : result.dimensions) {
    for (const std::string& symbol : dimension.symbols()) require_symbol(form, symbol, node);
  }
  return result;
}

void read_templates(const Spec& spec, const JsonNode& node, Form& form) {
  node.allow_keys(names_of(spec.attributes));
  for (const auto& [name, value] : node.members()) {
    if (value.is_object()) value.allow_keys({"any"});
    for (const JsonNode& option :
         value.is_object() ? value.at("any").one_or_more() : std::vector{value}) {
      form.attributes[name].push_back(read_template(form, *spec.attribute(name), option));
    }
  }
}

void read_operand_dtypes(const Spec& spec, const JsonNode& node, Form& form) {
  for (const auto& [name, given] : node.members()) {
    spec.require_input(name, given);
    const DType dtype = read_dtype(given);
    if (std::ranges::count(std::ranges::find(spec.inputs, name, &InputSpec::name)->dtypes, dtype) ==
        0)
      given.fail(R"(expected one of the input's own "dtypes")");
    for (Form::Operand& operand : form.operands) {
      if (spec.inputs[operand.input].name == name) operand.dtype = dtype;
    }
  }
}

}  // namespace

Dimension::Dimension(const JsonNode& node) {
  if (!node.is_text()) {
    terms_.push_back({'+', "", node.integer()});
    return;
  }
  std::string text = "+" + node.text();
  std::erase(text, ' ');
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of("+-*/", start + 1), text.size());
    const std::string word = text.substr(start + 1, end - start - 1);
    const auto number = parse_number<int32_t>(word);
    if (!number && !is_symbol(word)) {
      node.fail(fmt::format(R"("{}" is not a dimension: write one like 3, "n", "g*c" or "...")",
                            node.text()));
    }
    terms_.push_back({text[start], number ? "" : word, number.value_or(0)});
    start = end;
  }
}

Shape Dimension::extents(const Binding& binding) const {
  if (terms_.size() == 1 && is_run(terms_[0].symbol)) return binding.at(terms_[0].symbol);
  int64_t extent = 0;
  for (const Term& term : terms_) {
    const int64_t value =
        term.symbol.empty() ? term.number : element_count(binding.at(term.symbol));
    require(term.operation != '/' || value != 0, "an extent is divided by zero");
    const bool overflows = term.operation == '+'   ? __builtin_add_overflow(extent, value, &extent)
                           : term.operation == '-' ? __builtin_sub_overflow(extent, value, &extent)
                           : term.operation == '*' ? __builtin_mul_overflow(extent, value, &extent)
                                                   : extent == INT64_MIN;
    require(!overflows, "an extent does not fit in 64 bits");
    if (term.operation == '/') extent /= value;
  }
  return {extent};
}

std::vector<std::string> Dimension::symbols() const {
  std::vector<std::string> symbols;
  for (const Term& term : terms_) {
    if (!term.symbol.empty()) symbols.push_back(term.symbol);
  }
  return symbols;
}

Shape extents_of(const SymbolicShape& shape, const Binding& binding) {
  Shape extents;
  for (const Dimension& dimension : shape)
    std::ranges::copy(dimension.extents(binding), std::back_inserter(extents));
  return extents;
}

std::vector<std::string> Form::symbols() const {
  std::vector<std::string> symbols;
  for (const Operand& operand : operands) {
    for (const Dimension& dimension : operand.shape) {
      for (const std::string& symbol : dimension.symbols()) {
        if (std::ranges::count(symbols, symbol) == 0) symbols.push_back(symbol);
      }
    }
  }
  symbols.insert(symbols.end(), free_symbols.begin(), free_symbols.end());
  return symbols;
}

SymbolicShape read_symbolic_shape(const JsonNode& node) {
  SymbolicShape shape;
  for (const JsonNode& item : node.items()) shape.emplace_back(item);
  return shape;
}

Form read_form(const Spec& spec, const JsonNode& node) {
  std::vector<std::string> keys = names_of(spec.inputs);
  keys.insert(keys.end(),
              {"attributes", "extents", "nonempty", "broadcast", "symbols", "operand_dtypes"});
  node.allow_keys(keys);
  Form form{.broadcast = node.flag_of("broadcast")};
  for (size_t input = 0; input < spec.inputs.size(); ++input) {
    const InputSpec& declared = spec.inputs[input];
    if (declared.optional && !node.find(declared.name)) continue;
    const JsonNode shapes = node.at(declared.name);
    for (const JsonNode& shape : declared.variadic ? shapes.one_or_more() : std::vector{shapes}) {
      form.operands.push_back({input, read_symbolic_shape(shape)});
    }
  }
  if (const auto dtypes = node.find("operand_dtypes")) read_operand_dtypes(spec, *dtypes, form);
  // An input of this name keeps its meaning.
  const bool is_input = std::ranges::count(spec.inputs, "symbols", &InputSpec::name) != 0;
  for (const JsonNode& symbol : is_input ? std::vector<JsonNode>{} : node.items_of("symbols")) {
    if (!is_symbol(symbol.text()) || std::ranges::count(form.symbols(), symbol.text()) != 0)
      symbol.fail(R"(expected a symbol such as "m" or "..." that no input uses)");
    form.free_symbols.push_back(symbol.text());
  }
  if (const auto attributes = node.find("attributes")) read_templates(spec, *attributes, form);
  if (const auto extents = node.find("extents")) {
    for (const auto& [symbol, values] : extents->members()) {
      require_symbol(form, symbol, values);
      if (is_run(symbol)) values.fail("a run cannot have fixed extents");
      for (const JsonNode& value : values.one_or_more())
        form.extents[symbol].push_back(value.integer());
    }
  }
  for (const JsonNode& symbol : node.items_of("nonempty")) {
    require_symbol(form, symbol.text(), symbol);
    form.nonempty.insert(symbol.text());
  }
  return form;
}

}  // namespace opconform
