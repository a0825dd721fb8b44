#include "tests/support/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <string_view>
#include <utility>

#include "vitgen/alphabet.hpp"

namespace vitgen::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNatsPerBit = std::numbers::ln2;

double convert_to_cost(double probability) { return -std::log2(probability); }

/// A sum of costs, and the sum of their absolute values.
struct CostSum {
  double cost = kInfinity;
  double magnitude = 0;

  [[nodiscard]] CostSum add_cost(double term) const {
    return {cost + term, magnitude + std::abs(term)};
  }
};

constexpr CostSum kZeroCost{.cost = 0};

template <class T>
double load_as_double(const std::byte* address) {
  T value{};
  std::memcpy(&value, address, sizeof value);
  return static_cast<double>(value);
}

double read_element(Sequence sequence, std::size_t step, std::size_t column) {
  const std::byte* address = static_cast<const std::byte*>(sequence.get_subsequence(step, 1).data) +
                             static_cast<std::ptrdiff_t>(column) * sequence.column_stride;
  using enum Sequence::Type;
  // A valid symbol is non-negative, so a signed type can be loaded as its unsigned counterpart.
  if (sequence.type == u8 || sequence.type == i8) return load_as_double<std::uint8_t>(address);
  if (sequence.type == u16 || sequence.type == i16) return load_as_double<std::uint16_t>(address);
  if (sequence.type == u32 || sequence.type == i32) return load_as_double<std::uint32_t>(address);
  if (sequence.type == u64 || sequence.type == i64) return load_as_double<std::uint64_t>(address);
  return sequence.type == f32 ? load_as_double<float>(address) : load_as_double<double>(address);
}

std::vector<std::vector<double>> compute_emission_costs(const Model& model) {
  const Alphabet alphabet(model.alphabet);
  std::vector rows(alphabet.get_code_count(), std::vector<double>(model.states.size()));
  for (const Model::Emission& emission : model.emissions) {
    rows[emission.symbol][emission.state] = emission.probability;
  }
  for (Symbol code = alphabet.size(); code < alphabet.get_code_count(); ++code) {
    for (const Symbol member : alphabet.get_members(code)) {
      std::ranges::transform(rows[code], rows[member], rows[code].begin(), std::plus{});
    }
  }
  for (std::vector<double>& row : rows) std::ranges::transform(row, row.begin(), convert_to_cost);
  return rows;
}

/// `backpointers` contains the best predecessor of every state, for each step except the first.
std::vector<State> trace_back(std::span<const State> backpointers, std::size_t state_count,
                              State last_state) {
  std::vector<State> path(backpointers.size() / state_count + 1, last_state);
  for (std::size_t step = path.size() - 1; step > 0; --step) {
    path[step - 1] = backpointers[(step - 1) * state_count + path[step]];
  }
  return path;
}

}  // namespace

Oracle::Oracle(Model model)
    : model_(std::move(model)), emission_costs_(compute_emission_costs(model_)) {
  for (const Model::Edge& edge : model_.edges)
    edge_costs_.push_back(convert_to_cost(edge.probability));
}

ExpectedResult Oracle::decode_sequence(Sequence sequence) const {
  return run_viterbi(sequence, true);
}

ExpectedResult Oracle::score_sequence(Sequence sequence) const {
  return run_viterbi(sequence, false);
}

PathScore Oracle::score_path(Sequence sequence, std::span<const State> path) const {
  if (path.empty()) return {};
  CostSum total = kZeroCost.add_cost(convert_to_cost(model_.start.at(path.front())));
  for (std::size_t step = 0; step < path.size(); ++step) {
    if (step > 0) total = total.add_cost(get_transition_cost(path[step - 1], path[step]));
    total = total.add_cost(get_emission_cost(sequence, step, path[step]));
  }
  total = total.add_cost(convert_to_cost(model_.end.at(path.back())));
  return {-total.cost * kNatsPerBit, total.magnitude * kNatsPerBit};
}

ExpectedResult Oracle::run_viterbi(Sequence sequence, bool needs_path) const {
  const std::size_t state_count = model_.states.size();
  ExpectedResult result;
  std::vector<CostSum> row(state_count);
  std::vector<CostSum> previous_row(state_count);
  std::vector<State> predecessors(state_count);
  std::vector<State> backpointers;

  for (std::size_t step = 0; step < sequence.length && !result.died_at; ++step) {
    std::swap(row, previous_row);
    if (step == 0) {
      for (State j = 0; j < state_count; ++j)
        row[j] = kZeroCost.add_cost(convert_to_cost(model_.start[j]));
    } else {
      std::ranges::fill(row, CostSum{});
      // Edges are sorted by source, so a tie selects the predecessor with the lowest index.
      for (std::size_t edge_index = 0; edge_index < model_.edges.size(); ++edge_index) {
        const Model::Edge& edge = model_.edges[edge_index];
        const CostSum candidate = previous_row[edge.from].add_cost(edge_costs_[edge_index]);
        if (candidate.cost >= row[edge.to].cost) continue;
        row[edge.to] = candidate;
        predecessors[edge.to] = edge.from;
      }
      if (needs_path)
        backpointers.insert(backpointers.end(), predecessors.begin(), predecessors.end());
    }
    for (State j = 0; j < state_count; ++j)
      row[j] = row[j].add_cost(get_emission_cost(sequence, step, j));
    if (std::ranges::min(row, {}, &CostSum::cost).cost == kInfinity) result.died_at = step;
  }

  CostSum best;
  for (State j = 0; j < state_count; ++j) {
    result.costs.push_back(row[j].cost);
    result.cost_magnitudes.push_back(row[j].magnitude);
    if (const CostSum final_cost = row[j].add_cost(convert_to_cost(model_.end[j]));
        final_cost.cost < best.cost) {
      best = final_cost;
      result.last_state = j;
    }
  }
  if (sequence.length == 0) return result;

  result.log_prob = -best.cost * kNatsPerBit;
  result.magnitude = best.magnitude * kNatsPerBit;
  if (result.last_state == kNoState) {
    result.died_at = result.died_at.value_or(sequence.length);
  } else if (needs_path) {
    result.path = trace_back(backpointers, state_count, result.last_state);
  }
  return result;
}

double Oracle::get_emission_cost(Sequence sequence, std::size_t step, State state) const {
  if (model_.reads_scores()) {
    return -read_element(sequence, step, model_.score_column.at(state)) / kNatsPerBit;
  }
  return emission_costs_.at(static_cast<std::size_t>(read_element(sequence, step, 0))).at(state);
}

double Oracle::get_transition_cost(State from, State to) const {
  const auto get_endpoints = [](const Model::Edge& edge) { return std::pair(edge.from, edge.to); };
  const auto found = std::ranges::lower_bound(model_.edges, std::pair(from, to), {}, get_endpoints);
  if (found == model_.edges.end() || get_endpoints(*found) != std::pair(from, to)) return kInfinity;
  return convert_to_cost(found->probability);
}

}  // namespace vitgen::test
