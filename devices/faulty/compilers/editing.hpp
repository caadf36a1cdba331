// Reading and changing a graph, as the rewrites of a compiler do.
#pragma once

#include <opconform/graph.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opconform::faulty {

OwnedAttribute flag_attribute(const char* name, bool value);
OwnedAttribute integer_attribute(const char* name, int64_t value);
OwnedAttribute real_attribute(const char* name, double value);
OwnedAttribute text_attribute(const char* name, const char* value);
OwnedAttribute integers_attribute(const char* name, const Shape& values);
OwnedAttribute dtype_attribute(const char* name, oc_dtype value);
OwnedAttribute null_attribute(const char* name);

// Replaces the step's attribute of the same name.
void set_attribute(GraphStep& step, const OwnedAttribute& attribute);

// A copy of the step that computes a value, if that is one of these ops, given as a list.
std::optional<GraphStep> produced_by(const Graph& graph, int value, std::string_view ops);
// The number in a constant of one element.
std::optional<double> number_in(const Graph& graph, int value);

int add_number(Graph& graph, oc_dtype dtype, double number);
// Adds a step with one result of this shape and the step's dtype, and returns that result. The
// step needs every attribute of its op.
int add_step(Graph& graph, const Shape& shape, GraphStep step);
// Whatever read `from`, the outputs included, reads `to`. Steps that `to` depends on are left
// alone.
void replace_value(Graph& graph, int from, int to);

// Drops the steps that no output needs, and puts the others in an order in which they can run.
void tidy_up(Graph& graph);

}  // namespace opconform::faulty
