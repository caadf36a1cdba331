#pragma once

#include "harness/generate/generation.hpp"

namespace opconform {

/// Each is defined in generators/NAME.cpp, where NAME is its name below.
void generate_shapes(Generation& generation);
void generate_degenerate_shapes(Generation& generation);
void generate_broadcasts(Generation& generation);
void generate_lengths(Generation& generation);
void generate_values(Generation& generation);
void generate_bit_patterns(Generation& generation);
void generate_layouts(Generation& generation);
void generate_operands(Generation& generation);
void generate_history(Generation& generation);
void generate_pairs(Generation& generation);
void generate_model_shapes(Generation& generation);
void generate_sizes(Generation& generation);
void generate_draws(Generation& generation);

/// Throws InputError for an entry of the spec's `draws` that is a case in none of its dtypes.
void check_draws(const Spec& spec);

struct Generator {
  /// The name that specs, listings and the manual use.
  std::string_view name;
  void (*generate)(Generation&);
  /// How many of its cases the smoke tier keeps.
  size_t smoke_cases;
  /// It runs for an extension that lists no generators. The others would mostly repeat the base.
  bool serves_extensions = false;
};

/// In the order in which they run.
inline constexpr auto kGenerators = std::to_array<Generator>({
    {"shapes", generate_shapes, 6, true},
    {"degenerate", generate_degenerate_shapes, 6, true},
    {"broadcasts", generate_broadcasts, 5},
    {"lengths", generate_lengths, 4},
    {"values", generate_values, 15, true},
    {"bit_patterns", generate_bit_patterns, 1},
    {"layouts", generate_layouts, 6},
    {"operands", generate_operands, 3, true},
    {"history", generate_history, 2},
    {"pairs", generate_pairs, 6, true},
    {"models", generate_model_shapes, 0, true},
    {"sizes", generate_sizes, 0, true},
    {"draws", generate_draws, 3, true},
});

/// Those that apply to a spec. Throws InputError for a name that no generator has.
std::vector<Generator> generators_of(const Spec& spec);

}  // namespace opconform
