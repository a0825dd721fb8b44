#include "tests/cuda/bundle/cases.hpp"

#include <cstring>
#include <stdexcept>

#include "runtime/cuda/kernel_arguments.hpp"

namespace vitgen::test {
namespace {

struct CaseWriter {
  Archive& archive;

  void write_bytes(const void* data, std::size_t size) {
    const std::size_t start = archive.size();
    archive.resize(start + ceil_divide(size, sizeof(std::uint64_t)));
    if (size > 0) std::memcpy(&archive[start], data, size);
  }
  template <class T>
  void serialize_field(T& value) {
    write_bytes(&value, sizeof value);
  }
  template <class T>
  void serialize_field(std::span<const T>& values) {
    archive.push_back(values.size());
    write_bytes(values.data(), values.size_bytes());
  }
};

struct CaseReader {
  std::span<const std::uint64_t> remaining;

  const void* read_bytes(std::size_t size) {
    const std::size_t word_count = ceil_divide(size, sizeof(std::uint64_t));
    if (word_count > remaining.size())
      throw std::runtime_error("the test case archive is truncated");
    const void* const start = remaining.data();
    remaining = remaining.subspan(word_count);
    return start;
  }
  template <class T>
  void serialize_field(T& value) {
    std::memcpy(&value, read_bytes(sizeof value), sizeof value);
  }
  template <class T>
  void serialize_field(std::span<const T>& values) {
    std::size_t size = 0;
    serialize_field(size);
    values = {static_cast<const T*>(read_bytes(size * sizeof(T))), size};
  }
};

/// Lists the members of a case once, for both CaseWriter and CaseReader.
template <class Stream>
void serialize_case(Stream& stream, KernelCase& test_case) {
  const auto serialize_fields = [&](auto&... members) { (stream.serialize_field(members), ...); };
  const auto serialize_list = [&](auto& items, auto visit) {
    std::size_t size = items.size();
    stream.serialize_field(size);
    items.resize(size);
    for (auto& item : items) visit(item);
  };
  Graph& graph = test_case.graph;
  serialize_fields(test_case.name_text, test_case.purpose, graph.start_cost, test_case.scoring,
                   test_case.transitions, test_case.match);
  serialize_fields(graph.state_count, graph.code_count, graph.scale, graph.emission_bias,
                   graph.edge_offsets, graph.edge_source, graph.edge_cost, graph.end_cost,
                   graph.column_count, graph.score_column, graph.emission_offsets,
                   graph.emission_state, graph.emission_cost);
  Distribution& distribution = graph.distribution;
  serialize_fields(distribution.type, distribution.covariance_type, distribution.component_count,
                   distribution.feature_count, distribution.weights, distribution.means,
                   distribution.covariances, distribution.complements, distribution.density_floor);
  serialize_list(test_case.samples, [&](Sample& sample) {
    serialize_fields(sample.observations, sample.expected_bits, sample.magnitude);
  });
  serialize_list(test_case.sources, serialize_fields);
  serialize_list(test_case.alphabet, serialize_fields);
  serialize_list(test_case.shapes, [&](cuda::ProfileShape& shape) {
    serialize_fields(shape.slot_count, shape.is_gapped, shape.is_paired);
  });
  serialize_list(test_case.kernels, [&](cuda::DeviceKernel& kernel) {
    serialize_fields(kernel.precision, kernel.recurrence, kernel.is_logarithmic,
                     kernel.reads_features, kernel.thread_count, kernel.slot_count,
                     kernel.code_stride, kernel.quad_stride, kernel.scratch_size,
                     kernel.latency_cycles, kernel.throughput_cycles, kernel.state_positions,
                     kernel.start_weights, kernel.weights, kernel.irregular_edge_offsets,
                     kernel.irregular_edge_sources, kernel.irregular_edge_weights);
  });
}

}  // namespace

Profile KernelCase::make_profile() const {
  Profile result;
  result.name = get_name();
  result.transitions.assign(transitions.begin(), transitions.end());
  result.match.assign(match.begin(), match.end());
  return result;
}

void append_case(Archive& archive, KernelCase test_case) {
  CaseWriter writer{archive};
  serialize_case(writer, test_case);
}

std::vector<KernelCase> read_cases(const Archive& archive) {
  std::vector<KernelCase> cases;
  for (CaseReader reader{archive}; !reader.remaining.empty();)
    serialize_case(reader, cases.emplace_back());
  return cases;
}

}  // namespace vitgen::test
