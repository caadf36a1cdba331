#include "harness/modes/check/check.hpp"

#include <fmt/format.h>

#include "harness/files/npy.hpp"
#include "harness/files/tensor_files.hpp"
#include "harness/judge/sensitivity.hpp"
#include "harness/modes/check/slicing.hpp"
#include "harness/pipeline/pipeline.hpp"

namespace opconform {
namespace {

/// A file may hold state from both before and after the call, and its usual name is the input's.
std::string result_in_file(const Spec& spec, size_t output) {
  const std::string name = spec.output_name(output);
  return std::ranges::count(spec.inputs, name, &InputSpec::name) != 0 ? "new_" + name : name;
}

StoredTensor read_output(const std::string& file, const std::string& name, DType wanted,
                         const std::vector<DType>& stated) {
  const bool is_stated = std::ranges::count(stated, wanted) != 0;
  StoredTensor output =
      read_tensor(file, name, wanted, is_stated ? std::vector{wanted} : std::vector<DType>{});
  const bool may_be_bits = is_saved_as_bits(wanted) && output.dtype != wanted &&
                           !is_float(output.dtype) && output.dtype != DType::boolean &&
                           bytes_of(output.dtype) == bytes_of(wanted);
  if (may_be_bits)
    throw InputError(fmt::format("{0}: is {1}; if these are the bits of {2}, give --dtype {2}",
                                 file, name_of(output.dtype), name_of(wanted)));
  return output;
}

/// Gives results from files as those of a case of one call.
class StoredResults : public Target {
 public:
  StoredResults(CallOutcome outcome, Relaxations relaxations)
      : execution_{{relaxations}, {std::move(outcome)}} {}

  [[nodiscard]] bool takes(const Case& /*test*/) const override { return true; }
  [[nodiscard]] std::vector<Execution> execute(
      const std::vector<const PreparedCase*>& cases) const override {
    return {cases.size(), execution_};
  }

 private:
  Execution execution_;
};

}  // namespace

std::vector<StoredTensor> read_results(const StoredCall& call,
                                       const std::vector<std::string>& files,
                                       const std::vector<DType>& stated) {
  const Spec& spec = *call.subject.spec;
  const OutputTypes wanted = spec.op->infer(call.description.signature());
  if (files.size() != wanted.size()) {
    std::vector<std::string> names;
    while (names.size() < wanted.size()) names.push_back(spec.output_name(names.size()));
    throw InputError(
        fmt::format("{} needs an --output for each of: {}", spec.name, fmt::join(names, ", ")));
  }
  std::vector<StoredTensor> results;
  results.reserve(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i)
    results.push_back(read_output(files[i], result_in_file(spec, i), wanted[i].dtype, stated));
  return results;
}

CheckedCall check_results(const StoredCall& call, const std::vector<StoredTensor>& results,
                          Relaxations relaxations, size_t listed) {
  CheckedCall checked;
  Judgement& whole = checked.judgement;
  Counts parts;
  bool refuses_zeros = false;
  for_each_part(call, results, [&](const StoredCall& part, CallOutcome outcome) {
    const PreparedCase prepared = prepare_stored(part);
    StoredResults target(std::move(outcome), relaxations);
    target.detail = {.footprints = false, .listed = listed - whole.listed.size()};
    run_prepared({&prepared, 1}, {&target}, [&](const CaseRun& run) {
      const Judgement& judgement = run.judgement();
      if (judgement.verdict == Verdict::error) throw std::runtime_error(judgement.reason);
      ++parts[judgement.verdict];
      whole.relaxations = whole.relaxations.with(judgement.relaxations);
      whole.accuracy.add(judgement.accuracy);
      whole.discrepancies += judgement.discrepancies;
      std::ranges::copy(judgement.listed, std::back_inserter(whole.listed));
      if (!conforms(judgement.verdict) || parts[Verdict::fail] > 0) return;
      // A part whose answer is all zeros passes, but says nothing for the others.
      const Result& first = prepared.calls.front().answer.results.front();
      if (is_float(first.dtype) &&
          std::ranges::all_of(first.reals, [](Ball x) { return x.value == 0; }))
        return;
      refuses_zeros = true;
      checked.smallest_error_caught =
          std::min(checked.smallest_error_caught,
                   smallest_error_caught(part.subject, prepared.calls.front(), relaxations));
    });
  });
  whole.verdict = parts[Verdict::fail] > 0                              ? Verdict::fail
                  : parts[Verdict::unconstrained] > 0 && !refuses_zeros ? Verdict::unconstrained
                  : whole.relaxations.empty()                           ? Verdict::pass
                                                                        : Verdict::relaxed;
  return checked;
}

}  // namespace opconform
