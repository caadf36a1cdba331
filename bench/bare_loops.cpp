// Prints the seconds that a piece of work takes with nothing around it.
//   bare_loops atan THREADS         float32 atan and its reference function, on every input
//   bare_loops reference SPECS ID   the reference's answer to a case, with bounds
//   bare_loops judging SPECS ID     making a large case, and judging its right result

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "devices/cpu/vector_math.hpp"
#include "harness/data/inputs.hpp"
#include "harness/data/prepared.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/judge/copies.hpp"
#include "harness/judge/judge.hpp"
#include "reference/numbers/vector_functions.hpp"

namespace {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void sweep_atan(uint64_t threads) {
  constexpr uint64_t kBlock = 1 << 14;
  std::vector<std::jthread> running;
  for (uint64_t thread = 0; thread < threads; ++thread) {
    running.emplace_back([=] {
      std::vector<float> x(kBlock);
      std::vector<float> got(kBlock);
      std::vector<double> want(kBlock);
      for (uint64_t first = thread * kBlock; first < uint64_t{1} << 32; first += threads * kBlock) {
        for (uint64_t i = 0; i < kBlock; ++i)
          want[i] = x[i] = std::bit_cast<float>(static_cast<uint32_t>(first + i));
        if (!opconform::cpu::apply_vectorised("atan", x, got.data()))
          std::ranges::transform(x, got.begin(), [](float one) { return std::atan(one); });
        if (const auto by_vectors = opconform::vector_function("atan")) {
          by_vectors(want);
        } else {
          for (double& one : want) one = std::atan(one);
        }
      }
    });
  }
}

double best_reference_time(const std::string& specs, const std::string& id) {
  using namespace opconform;
  const Catalogue catalogue(specs, {});
  const Case test = parse_case_id(catalogue, id);
  const Call call = make_call(test.subject, test.calls.front(), 0);
  std::array<double, 7> times{};
  for (double& time : times) time = seconds_of([&] { answer_for(test.subject, call, {}, {}); });
  return std::ranges::min(times);
}

/// For a forward case that repeats slices. Expanding the answer stands for the device, but is
/// counted.
double best_judging_time(const std::string& specs, const std::string& id) {
  using namespace opconform;
  const Catalogue catalogue(specs, {});
  const Case test = parse_case_id(catalogue, id);
  std::array<double, 3> times{};
  for (double& time : times) {
    time = seconds_of([&] {
      const PreparedCase prepared = prepare(test, 0);
      const PreparedCall& call = prepared.calls.at(0);
      const Repetition& repetition = call.repetition.value();
      std::vector<Bytes> inputs;
      for (size_t i = 0; i < call.stored_inputs.size(); ++i) {
        if (const auto& input = call.stored_inputs[i])
          inputs.push_back(repetition.inputs[i]->apply(*input, input->bytes));
      }
      const Result& answer = call.answer.results[0];
      Execution execution;
      CallOutcome& outcome = execution.calls.emplace_back();
      outcome.results.emplace_back(
          ReturnedTensor{{.dtype = answer.dtype, .shape = repetition.output.shape},
                         repetition.output.apply(answer, encode(answer))});
      keep_extreme_copies(test.subject, call, outcome);
      if (judge(prepared, execution, {}).verdict != Verdict::pass)
        throw std::runtime_error("the right result did not pass");
    });
  }
  return std::ranges::min(times);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  fmt::print("{}\n", words.at(0) == "atan" ? seconds_of([&] { sweep_atan(std::stoi(words.at(1))); })
                     : words.at(0) == "judging" ? best_judging_time(words.at(1), words.at(2))
                                                : best_reference_time(words.at(1), words.at(2)));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
