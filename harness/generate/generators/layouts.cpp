#include "harness/generate/generators.hpp"

namespace opconform {
namespace {

void vary_one_at_a_time(const CallCase& call, const OutputTypes& outputs, RandomKey key,
                        Generation& generation) {
  const auto vary = [&](const Shape& shape, bool is_result, auto layout_in) {
    key = key.with(shape.size());
    for (const Layout& layout : layouts_for(shape, is_result, key)) {
      CallCase varied = call;
      layout_in(varied) = layout;
      generation.add(varied);
    }
  };
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i])
      vary(call.inputs[i]->shape, false,
           [&](CallCase& c) -> Layout& { return c.inputs[i]->layout; });
  }
  Shape output = outputs[0].shape;
  std::ranges::replace(output, kDataDependent, 2);
  const Shape& result =
      generation.is_backward() ? call.inputs[generation.spec().cell_input]->shape : output;
  vary(result, true, [](CallCase& c) -> Layout& { return c.result_layout; });
  if (generation.is_backward())
    vary(output, false, [](CallCase& c) -> Layout& { return c.cotangent_layout; });
}

void vary_all_alike(const CallCase& call, RandomKey key, Generation& generation) {
  if (call.inputs.empty()) return;
  for (const Layout& layout :
       layouts_for(call.inputs[generation.spec().cell_input]->shape, true, key))
    generation.add(with_layout(generation.subject, call, layout));
}

void overwrite_each_input(CallCase call, Generation& generation) {
  for (int64_t i = 0; i < std::ssize(call.inputs); ++i) {
    call.result_layout = {Layout::in_place, i};
    if (fits_in_place(generation.subject, call)) generation.add(call);
  }
}

}  // namespace

void generate_layouts(Generation& generation) {
  const Spec& spec = generation.spec();
  const RandomKey key = RandomKey().with(spec.name).with(name_of(generation.subject.dtype));

  for (const size_t run_rank : {generation.is_one_run() ? 3 : 2, 1}) {
    for (const Instance& base : generation.one_per_form(run_rank)) {
      const Instance instance =
          base.slots().empty() || run_rank > 1 ? base : *base.with(base.slots().back(), 35);
      const std::vector<CallCase> calls = instance.calls(run_rank > 1 ? 3 : 1, "layouts");
      for (const CallCase& call : calls) vary_all_alike(call, key.with(run_rank), generation);
      if (calls.empty()) continue;
      const OutputTypes outputs = spec.op->infer(calls[0].signature());
      overwrite_each_input(calls[0], generation);
      if (&base.form() == &spec.forms.front())
        vary_one_at_a_time(calls[0], outputs, key.with(run_rank), generation);
    }
  }
}

}  // namespace opconform
