#include "reference/families/elementwise.hpp"

namespace opconform {
namespace {

const Definitions definitions{
    predicate("less", [](auto x, auto y) { return x < y; }),
    predicate("logical_and", [](auto x, auto y) { return x != 0 && y != 0; }),
    predicate("logical_or", [](auto x, auto y) { return x != 0 || y != 0; }),
};

}  // namespace
}  // namespace opconform
