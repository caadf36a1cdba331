#include "harness/spec/literal_reader.hpp"

#include <fmt/format.h>

#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "harness/spec/output_limits.hpp"
#include "reference/evaluate.hpp"

namespace opconform {
namespace {

/// Expected values are written by people, to seven digits or more.
constexpr double kWrittenPrecision = 1e-6;

/// The numbers in a list, in which a complex element is a pair.
std::vector<JsonNode> numbers_in(const JsonNode& list, bool are_complex) {
  if (!are_complex) return list.items();
  std::vector<JsonNode> numbers;
  for (const JsonNode& pair : list.items()) {
    if (!pair.is_array() || pair.items().size() != 2) pair.fail("expected [real, imaginary]");
    std::ranges::copy(pair.items(), std::back_inserter(numbers));
  }
  return numbers;
}

LiteralOperand read_operand(size_t input, const JsonNode& node) {
  node.allow_keys({"shape", "dtype", "data", "range"});
  LiteralOperand operand{.input = input};
  const auto data = node.find("data");
  const int64_t elements = data ? std::ssize(data->items()) : 0;
  const bool has_pairs = elements > 0 && data->items().front().is_array();
  for (const JsonNode& number : data ? numbers_in(*data, has_pairs) : std::vector<JsonNode>{})
    operand.data.push_back(number.number());
  operand.shape = data && !node.find("shape") ? Shape{elements} : node.at("shape").integers();
  node.find("shape").value_or(node).located([&] { check_shape_limits(operand.shape); });
  if (data && elements != element_count(operand.shape)) {
    data->fail(fmt::format("{} values do not fill shape {}", elements, describe(operand.shape)));
  }
  if (const auto dtype = node.find("dtype")) operand.dtype = read_dtype(*dtype);
  if (const auto range = node.find("range")) {
    operand.range = range->numbers();
    if (data) range->fail(R"(give "data" or "range", not both)");
    if (operand.range.size() != 2 || !(operand.range[0] <= operand.range[1]) ||
        !std::isfinite(operand.range[1] - operand.range[0])) {
      range->fail("expected [lowest, highest], both finite");
    }
  }
  return operand;
}

/// Data is either real or complex, so a case with data runs only in the cells that it fills.
void keep_cells_that_data_fills(const Spec& spec, const JsonNode& node, LiteralCase& literal) {
  std::erase_if(literal.dtypes, [&](DType cell) {
    return std::ranges::any_of(literal.operands, [&](const LiteralOperand& operand) {
      const DType dtype =
          operand.dtype.value_or(spec.default_dtype(spec.inputs[operand.input], cell));
      return !operand.data.empty() &&
             std::ssize(operand.data) != number_count({dtype, operand.shape});
    });
  });
  if (literal.dtypes.empty())
    node.fail("the data of a complex input, and of no other, is pairs [real, imaginary]");
}

LiteralCase read_case(const Spec& spec, const JsonNode& node, bool invalid) {
  std::vector<std::string> keys = names_of(spec.inputs);
  keys.insert(keys.end(), {"name", "dtypes", "attributes"});
  if (!invalid) keys.emplace_back("expect");
  node.allow_keys(keys);
  LiteralCase literal{
      .name = read_name(node.at("name")), .dtypes = spec.dtypes, .invalid = invalid};
  if (const auto dtypes = node.find("dtypes")) {
    const std::vector<DType> named = read_dtypes(*dtypes);
    std::erase_if(literal.dtypes,
                  [&](DType dtype) { return std::ranges::count(named, dtype) == 0; });
    if (literal.dtypes.empty()) dtypes->fail("the op takes none of these dtypes");
  }
  for (size_t input = 0; input < spec.inputs.size(); ++input) {
    const InputSpec& declared = spec.inputs[input];
    if (declared.optional && !node.find(declared.name)) continue;
    const JsonNode operands = node.at(declared.name);
    for (const JsonNode& operand :
         declared.variadic ? operands.one_or_more() : std::vector{operands}) {
      literal.operands.push_back(read_operand(input, operand));
    }
  }
  keep_cells_that_data_fills(spec, node, literal);
  Attributes given = spec.in_cell({}, literal.dtypes.front());
  if (const auto attributes = node.find("attributes")) {
    attributes->allow_keys(names_of(spec.attributes));
    for (const auto& [name, value] : attributes->members())
      given.set(name, read_attribute(*spec.attribute(name), value));
  }
  literal.attributes = node.located([&] { return with_defaults(spec.attributes, given); });
  return literal;
}

/// Inputs that have no literal data are left without elements.
Call call_of(const Spec& spec, const LiteralCase& literal, DType cell) {
  Call call{.attributes = spec.in_cell(literal.attributes, cell)};
  for (const LiteralOperand& operand : literal.operands) {
    const TensorType type{
        operand.dtype.value_or(spec.default_dtype(spec.inputs[operand.input], cell)),
        operand.shape};
    call.inputs.resize(std::max(call.inputs.size(), operand.input));
    call.inputs.emplace_back(operand.data.empty() ? Tensor::placeholder(type)
                                                  : literal_tensor(type, operand.data));
  }
  return call;
}

bool has_all_data(const LiteralCase& literal) {
  return std::ranges::all_of(literal.operands, [](const LiteralOperand& operand) {
    return std::ssize(operand.data) >= element_count(operand.shape);
  });
}

void check_values(const JsonNode& expected, const Tensor& actual) {
  const std::vector<JsonNode> items = numbers_in(expected, is_complex(actual.dtype));
  if (std::ssize(items) != number_count(actual))
    expected.fail(fmt::format("the reference gives {} values, not {}", actual.count(),
                              expected.items().size()));
  for (size_t i = 0; i < items.size(); ++i) {
    const Literal want = items[i].number();
    const Literal got = is_float(actual.dtype) ? static_cast<Literal>(actual.reals[i].value)
                                               : actual.integers[i].value;
    const bool close = is_float(actual.dtype) && std::isfinite(want) &&
                       (std::abs(got - want) <= kWrittenPrecision * std::abs(want) ||
                        as_stored(static_cast<double>(got), actual.dtype) == want);
    if (got != want && !close && !(std::isnan(got) && std::isnan(want)))
      items[i].fail("the reference gives " + describe_element(actual, i));
  }
}

/// The gradient of the sum of the outputs.
Answer gradient_of_total(const Spec& spec, const Call& call, const Answer& outputs, DType dtype) {
  std::vector<Tensor> cotangents;
  for (const Result& output : outputs.results)
    std::ranges::fill(cotangents.emplace_back(output).reals, Ball(1));
  return differentiate(*spec.op, call, cotangents, spec.precision(dtype));
}

// Literal data is closest to what was written in the case's last dtype, its widest float.
void check_expectation(const Spec& spec, const LiteralCase& literal, const JsonNode& expect) {
  expect.allow_keys({"shape", "values", "gradient"});
  if (spec.op->is_random && (expect.find("values") || expect.find("gradient")))
    expect.fail("of a random op, only the shape can be expected");
  const DType dtype = literal.dtypes.back();
  const Call call = call_of(spec, literal, dtype);
  Shape shape = spec.op->infer(call)[0].shape;
  if (expect.find("values") || expect.find("gradient") ||
      std::ranges::count(shape, kDataDependent) != 0) {
    if (!has_all_data(literal)) expect.fail(R"(this expectation needs "data" for every input)");
    const Answer answer =
        expect.located([&] { return evaluate(*spec.op, call, spec.precision(dtype)); });
    shape = answer.results[0].shape;
    if (const auto values = expect.find("values")) check_values(*values, answer.results[0]);
    if (const auto gradient = expect.find("gradient")) {
      if (!spec.has_cell(dtype, Direction::backward))
        gradient->fail("the op has no gradient in this case's dtypes");
      check_values(*gradient,
                   gradient_of_total(spec, call, answer, dtype).results[spec.cell_input]);
    }
  }
  const auto expected = expect.find("shape");
  if (expected && expected->integers() != shape)
    expected->fail("the reference gives " + describe(shape));
}

void check_validity(const Spec& spec, const LiteralCase& literal) {
  for (const DType dtype : literal.dtypes) {
    try {
      const Call call = call_of(spec, literal, dtype);
      OutputTypes outputs = spec.op->infer(call);
      if (!literal.invalid) check_output_limits(std::move(outputs));
      if (!literal.invalid && has_all_data(literal))
        evaluate(*spec.op, call, spec.precision(dtype));
    } catch (const InvalidCall& refusal) {
      if (literal.invalid) continue;
      throw InputError(
          fmt::format("the call is invalid in {}: {}", name_of(dtype), refusal.what()));
    }
    if (literal.invalid) throw InputError("the call is valid, so a device need not refuse it");
  }
}

}  // namespace

Tensor literal_tensor(const TensorType& type, const std::vector<Literal>& data) {
  Tensor tensor = Tensor::zeros(type);
  if (std::ssize(data) != number_count(type))
    throw InputError(fmt::format("{} values do not fill shape {}{}", data.size(),
                                 describe(type.shape),
                                 is_complex(type.dtype) ? ", at two for each element" : ""));
  for (size_t i = 0; i < data.size(); ++i) {
    if (is_float(type.dtype)) {
      tensor.reals[i] = as_stored(static_cast<double>(data[i]), type.dtype);
    } else if (data[i] == std::trunc(data[i]) && data[i] >= lowest_integer(type.dtype) &&
               data[i] <= highest_value(type.dtype)) {
      tensor.integers[i] = integer_bits(data[i]);
    } else {
      throw InputError(
          fmt::format("{} cannot hold {}", name_of(type.dtype), static_cast<double>(data[i])));
    }
  }
  return tensor;
}

std::vector<LiteralCase> read_literal_cases(const SpecSource& source, const Spec& spec) {
  std::vector<LiteralCase> literals;
  for (const bool invalid : {false, true}) {
    for (const JsonNode& node : source.all_items_of(invalid ? "invalid" : "cases")) {
      LiteralCase literal = read_case(spec, node, invalid);
      if (std::ranges::count(literals, literal.name, &LiteralCase::name) != 0)
        node.at("name").fail("another case has this name");
      node.located([&] { check_validity(spec, literal); });
      if (const auto expect = node.find("expect")) check_expectation(spec, literal, *expect);
      literals.push_back(std::move(literal));
    }
  }
  return literals;
}

Literal literal_at(const Tensor& tensor, int64_t position) {
  return is_float(tensor.dtype) ? Literal{tensor.reals[position].value}
                                : integer_value(tensor.integers[position].value, tensor.dtype);
}

}  // namespace opconform
