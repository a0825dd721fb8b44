#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "generator/reports/explain_model.hpp"

namespace vitgen {
namespace {

/// Graphviz takes minutes to lay out a much larger graph, and the result is unreadable.
constexpr std::size_t kMaxDrawnStates = 200;
constexpr std::size_t kMaxDrawnEdges = 600;

/// Graphviz interprets backslashes and HTML entities in a label, and copies control characters into
/// its SVG output.
std::string escape_label(std::string_view name) {
  std::string text;
  for (const char character : name) {
    if (character == '"' || character == '\\') text += '\\';
    text += static_cast<unsigned char>(character) < ' ' ? ' ' : character;
    if (character == '&') text += "amp;";
  }
  return text;
}

/// Returns the largest n for which the first n states and the edges among them are within limits.
std::size_t count_drawn_states(const Model& model) {
  std::vector<std::size_t> added_edge_counts(std::min(model.states.size(), kMaxDrawnStates));
  for (const Model::Edge& edge : model.edges) {
    if (const std::size_t max_endpoint = std::max(edge.from, edge.to);
        max_endpoint < added_edge_counts.size())
      ++added_edge_counts[max_endpoint];
  }
  std::size_t state_count = 0;
  for (std::size_t edge_count = 0; state_count < added_edge_counts.size(); ++state_count) {
    edge_count += added_edge_counts[state_count];
    if (edge_count > kMaxDrawnEdges) break;
  }
  return state_count;
}

}  // namespace

std::string format_model_as_dot(const Model& model) {
  const std::size_t drawn_state_count = count_drawn_states(model);
  std::string text = "digraph model {\n  rankdir=LR;\n  start [shape=point];\n";
  if (drawn_state_count < model.states.size())
    text += fmt::format("  label=\"the first {} of {} states\";\n", drawn_state_count,
                        model.states.size());
  for (std::size_t state = 0; state < drawn_state_count; ++state) {
    text += fmt::format("  s{} [label=\"{}\"];\n", state, escape_label(model.states[state]));
    if (model.start[state] != model.get_zero_weight())
      text += fmt::format("  start -> s{} [label=\"{:.3g}\"];\n", state,
                          model.get_probability(model.start[state]));
  }
  for (const auto& [from, to, weight] : model.edges) {
    if (std::max(from, to) < drawn_state_count)
      text += fmt::format("  s{} -> s{} [label=\"{:.3g}\"];\n", from, to,
                          model.get_probability(weight));
  }
  return text + "}\n";
}

}  // namespace vitgen
