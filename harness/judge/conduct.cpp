#include "harness/judge/conduct.hpp"

#include <fmt/format.h>

#include "harness/run/request.hpp"

namespace opconform {
namespace {

std::string tensor_name(const Subject& subject, const wire::Damage& damage) {
  const Subject forward{subject.spec, subject.dtype, Direction::forward};
  switch (damage.role) {
    case wire::Role::input:
      return subject.spec->input_name(damage.index);
    case wire::Role::output:
      return "the forward " + result_name(forward, damage.index);
    case wire::Role::cotangent:
      return "the cotangent of " + result_name(forward, damage.index);
    case wire::Role::result:
      return result_name(subject, damage.index);
    default:
      return "scratch memory";
  }
}

std::string describe(const Subject& subject, const wire::Damage& damage) {
  const std::string name = tensor_name(subject, damage);
  if (damage.in_elements)
    return fmt::format("{} is read-only, but changed at byte {}", name, damage.byte);
  if (damage.byte < 0)
    return fmt::format("memory changed {} bytes before the start of {}", -damage.byte, name);
  if (damage.byte < damage.tensor_bytes)
    return fmt::format("a gap between the elements of {} changed, at byte {}", name, damage.byte);
  return fmt::format("memory changed past the end of {}, at byte {} of {}", name, damage.byte,
                     damage.tensor_bytes);
}

}  // namespace

Discrepancies memory_damage(const Subject& subject, const wire::Reply& reply) {
  Discrepancies found;
  for (const wire::Damage& damage : reply.damage) {
    found.push_back({damage.in_elements ? Kind::input_modified : Kind::out_of_bounds, std::nullopt,
                     describe(subject, damage)});
  }
  return found;
}

Discrepancies compiled_types(const Subject& subject, const PreparedCall& prepared,
                             const wire::Reply& reply) {
  const OutputTypes inferred = subject.spec->op->infer(prepared.call);
  Discrepancies found;
  for (size_t i = 0; i < prepared.poison.size(); ++i) {
    if (!prepared.poison[i]) continue;
    const TensorType& want =
        subject.direction == Direction::forward ? inferred[i] : *prepared.poison[i];
    const std::string name = result_name(subject, i);
    if (i >= reply.compiled.size() || !reply.compiled[i]) {
      found.push_back(
          {Kind::shape, std::nullopt, fmt::format("compile reported no shape for {}", name)});
      continue;
    }
    const wire::Type& got = *reply.compiled[i];
    static_assert(kDataDependent == OC_DYNAMIC);
    if (got.dtype != abi_dtype(want.dtype)) {
      found.push_back({Kind::dtype, std::nullopt,
                       fmt::format("compile says that {} is {}, want {}", name,
                                   abi_dtype_name(got.dtype), name_of(want.dtype))});
    } else if (got.shape != want.shape && got.shape != prepared.poison[i]->shape) {
      found.push_back({Kind::shape, std::nullopt,
                       fmt::format("compile gives {} the shape {}, want {}", name,
                                   describe(got.shape), describe(want.shape))});
    }
  }
  return found;
}

Discrepancies differences_from(const wire::Reply& earlier, const Attempt& attempt) {
  const Attempt before(attempt.subject, attempt.prepared, earlier);
  for (size_t result = 0; result < attempt.actual.size(); ++result) {
    const Tensor& now = attempt.actual[result];
    if (!attempt.has_result(result) || now.shape != before.actual[result].shape) continue;
    const Bytes& bytes = attempt.reply.results[result]->data;
    const auto differs = std::ranges::mismatch(bytes, earlier.results[result]->data).in1;
    if (differs == bytes.end()) continue;
    const int64_t position = (differs - bytes.begin()) / bytes_of(now.dtype);
    return {{Kind::nondeterministic, Place{result, position},
             fmt::format("got {}, but {} when the same call ran before",
                         describe_element(now, position),
                         describe_element(before.actual[result], position))}};
  }
  return {};
}

}  // namespace opconform
