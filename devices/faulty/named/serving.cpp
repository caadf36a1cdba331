// Faults of paged attention, the cache write, grouped products and optimisers.
#include "devices/faulty/attributes.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"

namespace opconform::faulty::serving_faults {
namespace {

void run_with_input_changed(const Call& call, size_t input,
                            const std::function<Number(int64_t, Number)>& change) {
  const auto view = [&](HookedEngine& engine, const Operand& operand, const Array& array) {
    return operand.is(Role::kInput, input) ? engine.changed(array, change) : array;
  };
  run(call, {.view = view});
}

// Pages are counted by rounding length - 1 up, so a key that is alone on a new page is lost.
void paged_attention_page_boundary(const Call& call) {
  const Shape cache = call.input(1).shape();
  run_with_input_changed(call, 4, [&](int64_t, Number length) {
    const auto keys = static_cast<int64_t>(length);
    return cache.size() == 4 && cache[1] >= 16 && keys > 1 && keys % cache[1] == 1 ? length - 1
                                                                                   : length;
  });
}

// The window is taken to count the keys before the query's own.
void paged_attention_window_off_by_one(const Call& call) {
  OwnedAttribute window(*oc_find_attribute(&call.raw(), "window"));
  if (window.integer > 0) ++window.integer;
  run_with(call, window);
}

// The rest of a sequence's last page is masked by multiplying it by zero.
void paged_attention_reads_whole_pages(const Call& call) {
  const Array result = run(call).at(0);
  const Numbers values(call.input(2));
  for (int64_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) return Numbers(result).update([](int64_t, Number) { return NAN; });
  }
}

// A negative slot counts from the end, as a Python index does.
void cache_write_wraps_negative_slots(const Call& call) {
  const Shape cache = call.input(2).shape();
  run_with_input_changed(call, 4, [&](int64_t, Number slot) {
    return cache.size() == 4 && slot < 0 ? slot + cache[0] * cache[1] : slot;
  });
}

// The kernel steps to the next expert only once at a boundary, so an empty one takes the next row.
void grouped_matmul_empty_expert(const Call& call) {
  const Numbers ends(call.input(2));
  run_with_input_changed(call, 2, [&](int64_t expert, Number end) {
    const bool is_inner = expert > 0 && expert + 1 < ends.size();
    return is_inner && end > 0 && ends[expert - 1] == end && ends[expert + 1] > end ? end + 1 : end;
  });
}

void adamw_step_counts_from_zero(const Call& call) {
  OwnedAttribute step(*oc_find_attribute(&call.raw(), "step"));
  if (step.integer > 1) --step.integer;
  run_with(call, step);
}

const NamedFaults faults{
    {"paged_attention_page_boundary", "paged_attention", OC_BFLOAT16,
     paged_attention_page_boundary},
    {"paged_attention_window_off_by_one", "paged_attention", OC_FLOAT16,
     paged_attention_window_off_by_one},
    {"paged_attention_reads_whole_pages", "paged_attention", OC_FLOAT16,
     paged_attention_reads_whole_pages},
    {"cache_write_wraps_negative_slots", "cache_write", OC_FLOAT16,
     cache_write_wraps_negative_slots},
    {"grouped_matmul_empty_expert", "grouped_matmul", OC_BFLOAT16, grouped_matmul_empty_expert},
    {"adamw_step_counts_from_zero", "adamw_step", OC_FLOAT32, adamw_step_counts_from_zero},
};

}  // namespace
}  // namespace opconform::faulty::serving_faults
