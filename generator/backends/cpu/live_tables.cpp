#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <unordered_map>

#include "generator/backends/cpu/live_dominance.hpp"
#include "generator/backends/cpu/live_planner.hpp"
#include "runtime/core/table_view.hpp"
#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen {
namespace {

using kernel::Index;
using kernel::kLiveRunLength;

constexpr double kInfiniteCost = std::numeric_limits<double>::infinity();
/// Replaces an infinite gap in dense tables, so that states of infinite cost are still pruned.
constexpr double kMaxFiniteGap = 1e300;

struct LiveTables {
  AlignedVector<double> start, end, transitions, emissions, best_state_gaps, source_gaps;
  std::vector<Index> run_offsets, run_first_targets, run_indices, emission_offsets, emitting_states;
  kernel::LivePlan plan{};
};

/// Pads each row of `state_count` costs with infinity to `row_width` elements.
AlignedVector<double> pad_rows(std::span<const double> rows, std::size_t state_count,
                               std::size_t row_width) {
  AlignedVector<double> result(rows.size() / state_count * row_width, kInfiniteCost);
  for (std::size_t row = 0; row < rows.size() / state_count; ++row) {
    std::ranges::copy(rows.subspan(row * state_count, state_count), &result[row * row_width]);
  }
  return result;
}

void add_dense_transitions(const WeightedModel& model, std::size_t row_width, LiveTables& tables) {
  tables.transitions.assign(model.state_count * row_width, kInfiniteCost);
  model.for_each_edge([&](std::size_t from, State to, double cost) {
    tables.transitions[from * row_width + to] = cost;
  });
}

/// Equal rows are stored once: most words of a vocabulary are rare, and many have the same row.
void add_dense_emissions(const WeightedModel& model, std::size_t row_width, LiveTables& tables) {
  tables.emissions.assign(row_width, 0);
  std::unordered_map<std::string, Index> row_offsets;
  std::string key;
  for (Symbol code = 0; code < model.code_count; ++code) {
    const std::size_t first = model.emission_offsets[code];
    const std::size_t count = model.emission_offsets[code + 1] - first;
    const auto states = std::span(model.emission_state).subspan(first, count);
    const auto costs = std::span(model.emission_cost).subspan(first, count);
    key.assign(reinterpret_cast<const char*>(states.data()), states.size_bytes());
    key.append(reinterpret_cast<const char*>(costs.data()), costs.size_bytes());
    const auto [row, is_new] = row_offsets.try_emplace(key, tables.emissions.size());
    tables.emission_offsets.push_back(row->second);
    if (!is_new) continue;
    tables.emissions.resize(row->second + row_width, kInfiniteCost);
    for (std::size_t i = 0; i < count; ++i) tables.emissions[row->second + states[i]] = costs[i];
  }
}

void add_transition_runs(const WeightedModel& model, std::size_t row_width, LiveTables& tables) {
  tables.run_indices.assign(model.state_count * row_width / kLiveRunLength, 0);
  const auto get_run_index = [&](std::size_t from, std::size_t to) -> Index& {
    return tables.run_indices[(from * row_width + to) / kLiveRunLength];
  };
  model.for_each_edge([&](std::size_t from, State to, double) { get_run_index(from, to) = 1; });
  tables.run_first_targets.push_back(0);
  for (State from = 0; from < model.state_count; ++from) {
    tables.run_offsets.push_back(tables.run_first_targets.size());
    for (State to = 0; to < row_width; to += kLiveRunLength) {
      if (get_run_index(from, to) == 0) continue;
      get_run_index(from, to) = tables.run_first_targets.size();
      tables.run_first_targets.push_back(to);
    }
  }
  tables.run_offsets.push_back(tables.run_first_targets.size());
  tables.transitions.assign(tables.run_first_targets.size() * kLiveRunLength, kInfiniteCost);
  model.for_each_edge([&](std::size_t from, State to, double cost) {
    tables
        .transitions[std::size_t{get_run_index(from, to)} * kLiveRunLength + to % kLiveRunLength] =
        cost;
  });
}

}  // namespace

Plan build_live_plan(const WeightedModel& model, bool is_dense) {
  const auto tables = std::make_shared<LiveTables>();
  const auto row_width = static_cast<Index>(round_up(model.state_count, kLiveRunLength));
  DominanceTable gaps = DominanceFinder(model).compute_table();
  if (is_dense) {
    add_dense_transitions(model, row_width, *tables);
    add_dense_emissions(model, row_width, *tables);
    for (double& gap : gaps.source_gaps) gap = std::min(gap, kMaxFiniteGap);
    for (State state = 0; state < model.state_count; ++state) {
      gaps.source_gaps[state * model.state_count + state] = -kInfiniteCost;
    }
  } else {
    add_transition_runs(model, row_width, *tables);
    tables->emissions.assign(model.emission_cost.begin(), model.emission_cost.end());
    tables->emission_offsets = model.emission_offsets;
    tables->emitting_states = model.emission_state;
  }
  tables->start = pad_rows(model.start_cost, model.state_count, row_width);
  tables->end = pad_rows(model.end_cost, model.state_count, row_width);
  tables->best_state_gaps = pad_rows(gaps.best_state_gaps, model.state_count, row_width);
  tables->source_gaps = pad_rows(gaps.source_gaps, model.state_count, row_width);
  // Padding must always be pruned, but its infinite cost does not exceed a gap of +infinity.
  if (is_dense) std::ranges::replace(tables->source_gaps, kInfiniteCost, -kInfiniteCost);

  tables->plan = {.state_count = model.state_count,
                  .padded_state_count = row_width,
                  .is_dense = is_dense,
                  .has_byte_codes = model.get_graph().get_step_bytes() == 1,
                  .B = make_table_view(tables->start),
                  .end_costs = make_table_view(tables->end),
                  .T = make_table_view(tables->transitions),
                  .run_offsets = make_table_view(tables->run_offsets),
                  .run_first_targets = make_table_view(tables->run_first_targets),
                  .run_indices = make_table_view(tables->run_indices),
                  .P = make_table_view(tables->emissions),
                  .emission_offsets = make_table_view(tables->emission_offsets),
                  .emitting_states = make_table_view(tables->emitting_states),
                  .dominance_margin = make_table_view(tables->best_state_gaps),
                  .dominance = make_table_view(tables->source_gaps),
                  .dominance_stride = gaps.has_shared_row ? 0 : row_width};
  Plan plan{.kernel = {}, .storage = tables};
  plan.kernel.kind = KernelKind::live;
  plan.kernel.plan = &tables->plan;
  return plan;
}

}  // namespace vitgen
