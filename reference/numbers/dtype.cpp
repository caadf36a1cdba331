#include "reference/numbers/dtype.hpp"

#include <stdexcept>
#include <string>

namespace opconform {

static_assert(std::ranges::all_of(kDTypeTable,
                                  [](const DTypeRow& row) { return &row_of(row.dtype) == &row; }),
              "the rows must be in the order of the enum");
static_assert(std::ranges::all_of(kDTypeTable,
                                  [](const DTypeRow& row) {
                                    return row.bits <= 8 || row.bits == 16 || row.bits == 32 ||
                                           row.bits == 64 || is_complex(row.dtype);
                                  }),
              "encode() and decode() in tensor.cpp need a codec for this width");
static_assert(std::ranges::all_of(kDTypeTable,
                                  [](const DTypeRow& row) {
                                    return row.format.bits * components_of(row.dtype) ==
                                           (row.kind == NumberKind::floating ? row.bits : 0);
                                  }),
              "a float needs a format of its width, and other kinds have none");

std::optional<DType> dtype_named(std::string_view name) {
  const auto* row = std::ranges::find(kDTypeTable, name, &DTypeRow::name);
  return row == kDTypeTable.end() ? std::nullopt : std::optional(row->dtype);
}

void throw_not_a_float(DType dtype) {
  throw std::logic_error(std::string(name_of(dtype)) + " has no floating-point format");
}

double to_real(long double integer, DType dtype) {
  if (dtype == DType::float64) return static_cast<double>(integer);
  // Round to odd: the last bit remembers whether anything was dropped.
  const auto magnitude = static_cast<uint64_t>(std::abs(integer));
  const int dropped = std::max(0, static_cast<int>(std::bit_width(magnitude)) - 53);
  const uint64_t kept = magnitude >> dropped;
  const uint64_t odd = (kept << dropped) == magnitude ? kept : kept | 1;
  const auto real = static_cast<double>(odd << dropped);
  return integer < 0 ? -real : real;
}

}  // namespace opconform
