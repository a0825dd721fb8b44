#include "runtime/cuda/device_tables.hpp"

#include <cmath>
#include <cstdint>
#include <span>

#include "runtime/cuda/distribution_table.hpp"
#include "runtime/cuda/upload_buffer.hpp"

namespace vitgen::cuda {
namespace {

/// Converts a cost in the kernel's units to the kernel's semiring.
template <class Cost>
Cost convert_to_weight(const RowLayout& row_layout, Cost cost) {
  return row_layout.has_probabilities() ? static_cast<Cost>(std::exp2(-static_cast<double>(cost)))
                                        : cost;
}

template <class Cost>
std::vector<Cost> create_impossible_weights(const RowLayout& row_layout, std::size_t count) {
  return std::vector<Cost>(count, convert_to_weight(row_layout, kImpossibleCost<Cost>));
}

template <class Cost>
std::vector<Cost> build_start_row(const RowLayout& row_layout) {
  auto row = create_impossible_weights<Cost>(row_layout, row_layout.get_row_size());
  for (std::uint32_t position = 0; position < row_layout.kernel.start_weights.size(); ++position) {
    row[row_layout.get_row_index(position)] =
        static_cast<Cost>(row_layout.kernel.start_weights[position]);
  }
  return row;
}

template <class Cost>
std::vector<Cost> build_end_row(const RowLayout& row_layout, std::span<const Index> row_indices) {
  const Graph& graph = row_layout.graph;
  auto row = create_impossible_weights<Cost>(row_layout, row_layout.get_row_size());
  for (State state = 0; state < graph.state_count; ++state) {
    if (row_indices[state] == kNoIndex) continue;
    row[row_indices[state]] =
        convert_to_weight(row_layout, to_weight<Cost>(graph.end_cost[state], graph.scale));
  }
  return row;
}

template <class Cost>
std::vector<Cost> build_emission_table(const RowLayout& row_layout) {
  const DeviceKernel& kernel = row_layout.kernel;
  if (kernel.code_stride == 0) return {};
  const std::size_t quad_count = std::size_t{row_layout.graph.code_count - 1} * kernel.code_stride +
                                 (ceil_divide(kernel.slot_count, 4) - 1) * kernel.quad_stride +
                                 kernel.thread_count;
  auto table = create_impossible_weights<Cost>(row_layout, quad_count * 4);
  for (Symbol code = 0; code < row_layout.graph.code_count; ++code) {
    Cost* const row = &table[std::size_t{code} * kernel.code_stride * 4];
    row_layout.for_each_emission<Cost>(code, [&](std::uint32_t position, Cost cost) {
      const std::size_t slot = position % kernel.slot_count;
      const std::size_t quad = slot / 4 * kernel.quad_stride + position / kernel.slot_count;
      row[quad * 4 + slot % 4] = convert_to_weight(row_layout, cost);
    });
  }
  return table;
}

/// See ModelTables::slot_states. Padding slots get state 0.
std::vector<Index> build_slot_states(const RowLayout& row_layout) {
  std::vector<Index> states(row_layout.get_position_count());
  for (State state = 0; state < row_layout.graph.state_count; ++state) {
    const std::uint32_t position = row_layout.kernel.state_positions[state];
    if (position == kNoState) {
      states.push_back(state);
    } else {
      states[row_layout.get_slot_index(position, row_layout.kernel.thread_count)] = state;
    }
  }
  return states;
}

std::vector<Index> build_slot_columns(const RowLayout& row_layout) {
  if (!row_layout.reads_scores()) return {};
  std::vector<Index> columns = build_slot_states(row_layout);
  for (Index& entry : columns) entry = row_layout.graph.score_column[entry];
  return columns;
}

template <class Cost>
std::vector<Cost> build_weight_table(const DeviceKernel& kernel) {
  const std::size_t thread_count = kernel.thread_count;
  std::vector<Cost> table(round_up(kernel.weights.size(), 4 * thread_count));
  for (std::size_t i = 0; i < kernel.weights.size(); ++i) {
    const std::size_t weight_index = i / thread_count;
    table[(weight_index / 4 * thread_count + i % thread_count) * 4 + weight_index % 4] =
        static_cast<Cost>(kernel.weights[i]);
  }
  return table;
}

/// The tables that traceback reads: the model's original edges, except from unreachable states.
template <class Cost>
struct TracebackTables {
  TracebackTables(const Graph& graph, std::span<const Index> row_indices) {
    for (State state = 0; state < graph.state_count; ++state) {
      const Cost final_cost = to_weight<Cost>(graph.end_cost[state], graph.scale);
      final_costs.push_back(row_indices[state] == kNoIndex
                                ? BasicEdge<Cost>{kImpossibleCost<Cost>, 0}
                                : BasicEdge<Cost>{final_cost, row_indices[state]});
      for (auto edge = graph.edge_offsets[state]; edge < graph.edge_offsets[state + 1]; ++edge) {
        const State source = graph.edge_source[edge];
        if (row_indices[source] == kNoIndex) continue;
        edges.push_back({to_weight<Cost>(graph.edge_cost[edge], graph.scale), row_indices[source]});
        edge_sources.push_back(source);
      }
      edge_offsets.push_back(static_cast<Index>(edges.size()));
    }
  }

  std::vector<BasicEdge<Cost>> final_costs;
  std::vector<Index> edge_offsets{0};
  std::vector<BasicEdge<Cost>> edges;
  std::vector<Index> edge_sources;
};

}  // namespace

template <class Cost>
DeviceTables<Cost>::DeviceTables(const RowLayout& row_layout) {
  const DeviceKernel& kernel = row_layout.kernel;
  for (const std::uint32_t position : kernel.state_positions) {
    row_indices.push_back(position == kNoState ? kNoIndex : row_layout.get_row_index(position));
  }
  std::vector<BasicEdge<Cost>> irregular_edges(kernel.irregular_edge_weights.size());
  for (std::size_t i = 0; i < irregular_edges.size(); ++i) {
    irregular_edges[i] = {static_cast<Cost>(kernel.irregular_edge_weights[i]),
                          kernel.irregular_edge_sources[i]};
  }

  UploadBuffer upload_buffer;
  upload_buffer.add_array(build_start_row<Cost>(row_layout), tables.start_weights);
  upload_buffer.add_array(build_end_row<Cost>(row_layout, row_indices), tables.end_weights);
  upload_buffer.add_array(build_slot_states(row_layout), tables.slot_states);
  upload_buffer.add_array(build_slot_columns(row_layout), tables.slot_columns);
  if (kernel.reads_features) {
    upload_buffer.add_array(build_distribution_table(row_layout), tables.emissions);
  } else {
    upload_buffer.add_array(build_emission_table<Cost>(row_layout), tables.emissions);
  }
  upload_buffer.add_array(build_weight_table<Cost>(kernel), tables.weights);
  upload_buffer.add_array(kernel.irregular_edge_offsets, tables.irregular_edge_offsets);
  upload_buffer.add_array(irregular_edges, tables.irregular_edges);
  if (kernel.recurrence == Recurrence::viterbi) {
    const TracebackTables<Cost> traceback(row_layout.graph, row_indices);
    upload_buffer.add_array(traceback.final_costs, tables.final_costs);
    upload_buffer.add_array(traceback.edge_offsets, tables.edge_offsets);
    upload_buffer.add_array(traceback.edges, tables.edges);
    upload_buffer.add_array(traceback.edge_sources, tables.edge_sources);
  }
  memory = upload_buffer.upload_to_device();
}

template struct DeviceTables<std::uint32_t>;
template struct DeviceTables<double>;

}  // namespace vitgen::cuda
