#include "harness/case/case.hpp"

namespace opconform {

bool Values::operator==(const Values& other) const {
  const auto same = [](Literal a, Literal b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  };
  return pattern == other.pattern && draw == other.draw &&
         std::ranges::equal(arguments, other.arguments, same);
}

Call CallCase::signature() const {
  Call call{.attributes = attributes, .result_dtype = result_dtype};
  for (const auto& input : inputs)
    call.inputs.push_back(input ? std::optional(Tensor::placeholder(*input)) : std::nullopt);
  return call;
}

int64_t Case::elements() const {
  int64_t count = 0;
  for (const CallCase& call : calls) {
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const int64_t copies =
          call.copies > 1 && is_stacked(*subject.spec, call, i) ? call.copies : 1;
      count += call.inputs[i] ? copies * element_count(call.inputs[i]->shape) : 0;
    }
    if (call.inputs.empty() && !invalid)
      count += element_count(subject.spec->op->infer(call.signature())[0].shape);
  }
  return count;
}

ShapeClass Case::shape_class() const {
  const auto any_input = [&](auto holds) {
    return std::ranges::any_of(calls, [&](const CallCase& call) {
      return std::ranges::any_of(call.inputs,
                                 [&](const auto& input) { return input && holds(*input); });
    });
  };
  const auto strided_elsewhere = [](const CallCase& call) {
    return call.result_layout != Layout{} || call.cotangent_layout != Layout{};
  };
  if (any_input([](const Operand& x) { return element_count(x.shape) == 0; }))
    return ShapeClass::empty;
  if (any_input([](const Operand& x) { return x.shape.empty(); })) return ShapeClass::scalar;
  if (any_input([](const Operand& x) { return x.layout != Layout{}; }) ||
      std::ranges::any_of(calls, strided_elsewhere))
    return ShapeClass::strided;
  return elements() >= kLargeElements ? ShapeClass::large : ShapeClass::plain;
}

std::vector<Subject> subjects_of(const Spec& spec) {
  std::vector<Subject> subjects;
  for (const DType dtype : spec.dtypes) {
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      if (spec.has_cell(dtype, direction)) subjects.push_back({&spec, dtype, direction});
    }
  }
  return subjects;
}

bool involves_complex(const Subject& subject) {
  return is_complex(subject.dtype) || subject.spec->op->makes_complex;
}

bool is_stacked(const Spec& spec, const CallCase& call, size_t input) {
  return call.inputs[input] &&
         call.inputs[input]->shape.size() == call.inputs[spec.cell_input]->shape.size();
}

bool fits_in_place(const Subject& subject, const CallCase& call) {
  if (call.result_layout.kind != Layout::in_place) return true;
  const auto input = static_cast<size_t>(call.result_layout.number);
  return subject.spec->op->elementwise && subject.direction == Direction::forward &&
         input < call.inputs.size() && call.inputs[input] &&
         subject.spec->op->infer(call.signature())[0] == *call.inputs[input] &&
         !call.inputs[input]->layout.repeats();
}

namespace {

int64_t elements_in_and_out(const Op& op, const Call& signature) {
  int64_t count = 0;
  for (const auto& input : signature.inputs) count += input ? input->count() : 0;
  for (TensorType& output : op.infer(signature)) {
    std::ranges::replace(output.shape, kDataDependent, 1);
    count += element_count(output.shape);
  }
  return count;
}

}  // namespace

int64_t cost_of(const Spec& spec, const CallCase& call) {
  constexpr int64_t kMultiplyAddsPerElement = 8;
  const Op& op = *spec.op;
  const Call signature = call.signature();
  return (op.work ? op.work(signature) / kMultiplyAddsPerElement : 0) +
         elements_in_and_out(op, signature);
}

int64_t bulk_cost_of(const Spec& spec, const CallCase& call) {
  constexpr int64_t kIntermediatesPerElement = 3;
  const Op& op = *spec.op;
  const Call signature = call.signature();
  const int64_t elements = elements_in_and_out(op, signature);
  return elements + (op.work ? op.work(signature) / kMultiplyAddsPerBulkElement : 0) +
         (op.intermediates ? op.intermediates(signature) / kIntermediatesPerElement : 0);
}

std::vector<CallCase> with_next_seeds(const CallCase& call, size_t count) {
  std::vector<CallCase> calls(count, call);
  const Integer first = call.attributes.integer(kSeedAttribute);
  for (int64_t i = 0; i < std::ssize(calls); ++i)
    calls[i].attributes.set(kSeedAttribute, (first + Integer(i)).value);
  return calls;
}

Operand plain_operand(const Subject& subject, size_t input, Shape shape) {
  const InputSpec& declared = subject.spec->inputs[input];
  Operand operand{{subject.spec->default_dtype(declared, subject.dtype), std::move(shape)}};
  operand.wanted = subject.direction == Direction::backward && declared.differentiable;
  return operand;
}

void append_operand(const Spec& spec, size_t input, Operand operand, CallCase& call) {
  call.inputs.resize(std::max(call.inputs.size(), spec.inputs.size()));
  if (call.inputs[input]) {
    call.inputs.emplace_back(std::move(operand));
  } else {
    call.inputs[input] = std::move(operand);
  }
}

}  // namespace opconform
