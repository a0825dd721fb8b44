#include "tests/cuda/bundle/check.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "runtime/core/cost_row.hpp"
#include "runtime/core/task_observations.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/cuda/row_layout.hpp"
#include "runtime/profile/cpu_aligner.hpp"
#include "runtime/profile/weights.hpp"
#include "tests/cuda/bundle/device_array_check.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::test {
namespace {

constexpr const char* kKernelName = "vitgen_kernel";

/// Requires `cost`, in bits, to be within the documented error bound.
void require_within_error_bound(const KernelCase& test_case, const Sample& sample,
                                std::string_view description, double cost) {
  const double tolerance = sample.expected_bits == kInfinity ? 0 : 2e-6 * sample.magnitude + 1e-4;
  require_near(test_case, description, cost, sample.expected_bits, tolerance);
}

/// Returns the cost of `state` in row `row_index` of a CSR table, or infinity if it is absent.
double find_cost(std::span<const std::uint32_t> offsets, std::span<const State> states,
                 std::span<const double> costs, std::uint32_t row_index, State state) {
  const auto end = states.begin() + offsets[row_index + 1];
  const auto found = std::find(states.begin() + offsets[row_index], end, state);
  return found == end ? kInfinity : costs[found - states.begin()];
}

double compute_path_cost(const KernelCase& test_case, const Sample& sample,
                         std::span<const State> path) {
  const Graph& graph = test_case.graph;
  if (path.empty() || std::ranges::max(path) >= graph.state_count) return kInfinity;
  double cost = graph.start_cost[path.front()] + graph.end_cost[path.back()];
  for (std::size_t step = 0; step < path.size(); ++step) {
    const std::byte* const observation = &sample.observations[step * graph.get_step_bytes()];
    if (step > 0) {
      cost += find_cost(graph.edge_offsets, graph.edge_source, graph.edge_cost, path[step],
                        path[step - 1]);
    }
    if (graph.code_count == 0) {
      cost += get_score_cost(graph, {observation, 1}, 0, path[step]);
    } else {
      const Symbol code = graph.get_step_bytes() == 1
                              ? static_cast<Symbol>(*observation)
                              : *reinterpret_cast<const Symbol*>(observation);
      cost += find_cost(graph.emission_offsets, graph.emission_state, graph.emission_cost, code,
                        path[step]);
    }
  }
  return cost;
}

/// A sample split into a prefix and a suffix at `split_step`; if that is 0 there is no prefix.
struct SplitSample {
  std::size_t split_step;
  std::vector<double> row;
  std::vector<State> path;
  double base_cost = 0;
};

/// Runs the prefixes for their final rows, the suffixes from those rows, and then the prefixes
/// again for their paths.
void check_runner(const KernelCase& test_case, const Runner& runner, Precision precision) {
  const Graph& graph = test_case.graph;
  const bool is_fixed_point = precision == Precision::fixed32;
  std::vector<SplitSample> splits;
  std::vector<Task> prefix_tasks;
  splits.reserve(test_case.samples.size());
  for (const Sample& sample : test_case.samples) {
    const std::size_t length = sample.observations.size() / graph.get_step_bytes();
    SplitSample& split =
        splits.emplace_back(splits.size() % 3 == 0 ? 0 : length * 2 / 3,
                            std::vector<double>(graph.state_count), std::vector<State>(length));
    if (split.split_step > 0)
      prefix_tasks.push_back(
          {sample.observations.data(), split.split_step, nullptr, split.row.data()});
  }
  runner.run_tasks(prefix_tasks, precision);

  std::vector<Task> suffix_tasks;
  for (std::size_t i = 0; i < splits.size(); ++i) {
    SplitSample& split = splits[i];
    split.base_cost = normalize_row(split.row, graph, precision);
    suffix_tasks.push_back(
        {.observations =
             &test_case.samples[i].observations[split.split_step * graph.get_step_bytes()],
         .length = split.path.size() - split.split_step,
         .initial_row = split.split_step > 0 ? split.row.data() : nullptr,
         .path = &split.path[split.split_step]});
  }
  runner.run_tasks(suffix_tasks, precision);

  prefix_tasks.clear();
  for (std::size_t i = 0; i < splits.size(); ++i) {
    if (splits[i].split_step == 0) continue;
    prefix_tasks.push_back({.observations = test_case.samples[i].observations.data(),
                            .length = splits[i].split_step,
                            .path = splits[i].path.data(),
                            .final_state = suffix_tasks[i].initial_state});
  }
  runner.run_tasks(prefix_tasks, precision);

  std::size_t saturated_count = 0;
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const Sample& sample = test_case.samples[i];
    const double total_bias =
        is_fixed_point ? graph.emission_bias * static_cast<double>(splits[i].path.size()) : 0;
    const double cost = splits[i].base_cost + suffix_tasks[i].cost - total_bias;
    if (is_fixed_point && is_saturated(suffix_tasks[i].cost, graph.scale)) {
      require_within_error_bound(test_case, sample, "saturated cost",
                                 std::max(cost, sample.expected_bits));
      saturated_count += sample.expected_bits != kInfinity ? 1 : 0;
    } else {
      require_within_error_bound(test_case, sample, "cost", cost);
      if (cost != kInfinity)
        require_within_error_bound(test_case, sample, "path cost",
                                   compute_path_cost(test_case, sample, splits[i].path));
    }
  }
  require_near(test_case, "number of saturated costs", saturated_count, 0, splits.size() / 4.0);
}

std::vector<Residues> get_targets(const KernelCase& test_case) {
  std::vector<Residues> targets;
  targets.reserve(test_case.samples.size());
  for (const Sample& sample : test_case.samples) {
    targets.emplace_back(reinterpret_cast<const std::uint8_t*>(sample.observations.data()),
                         sample.observations.size());
  }
  return targets;
}

void check_profile(const LoadedCase& loaded, const Options& options) {
  const KernelCase& test_case = loaded.get_case();
  const profile::LogOdds odds =
      profile::convert_to_log_odds(test_case.make_profile(), test_case.scoring);
  const profile::Backend backend = loaded.create_backend(options);
  const profile::Backend empty_backend;
  for (const profile::Stage stage :
       {profile::Stage::viterbi_filter, profile::Stage::viterbi_int32}) {
    const auto weights =
        profile::create_fixed_point_weights(odds, profile::FixedPointRange(odds), stage);
    std::vector<profile::Subsequence> subsequences;
    for (const Residues target : get_targets(test_case)) {
      if (target.empty() || std::ranges::count(target, kStopCode) != 0) continue;
      const int loop_score =
          quantize_loop_score(weights, profile::LengthModel(odds, target.size()).loop_score);
      subsequences.push_back({target.data(), std::ssize(target), loop_score, 0});
    }
    std::vector<profile::Subsequence> expected = subsequences;
    create_cpu_aligner(stage, weights, empty_backend, options)->align_subsequences(expected);
    backend.create_aligner(stage, weights)->align_subsequences(subsequences);
    const auto floor =
        static_cast<int>(profile::FixedPointRange::kMinRelativeScore * weights.scale);
    const auto clamp_score = [&](int relative_score) {
      return std::clamp(relative_score, floor, weights.max_relative_score + 1);
    };
    for (std::size_t i = 0; i < subsequences.size(); ++i) {
      require_near(test_case, "relative score", clamp_score(subsequences[i].relative_score),
                   clamp_score(expected[i].relative_score), 0);
    }
  }
  check_searcher(test_case, Searcher(test_case.make_profile(), {test_case.scoring}, backend));
}

}  // namespace

void require_near(const KernelCase& test_case, std::string_view description, double actual,
                  double expected, double tolerance) {
  if (actual == expected || std::abs(actual - expected) <= tolerance) return;
  throw std::runtime_error(std::string(test_case.get_name()) + ": " + std::string(description) +
                           " is " + std::to_string(actual) + ", expected " +
                           std::to_string(expected));
}

LoadedCase::LoadedCase(KernelCase test_case, int architecture) : case_(std::move(test_case)) {
  for (const auto symbol : case_.alphabet) alphabet_.emplace_back(symbol.data(), symbol.size());
  for (const auto source : case_.sources) {
    modules_.emplace_back(cuda::compile_source({source.begin(), source.end()}, architecture).image);
  }
}

Decoder LoadedCase::create_decoder(const Options& options,
                                   std::vector<std::size_t> kernel_indices) const {
  if (kernel_indices.empty()) {
    kernel_indices.resize(case_.kernels.size());
    std::iota(kernel_indices.begin(), kernel_indices.end(), 0);
  }
  cuda::KernelSet kernel_set;
  for (const std::size_t index : kernel_indices) kernel_set.kernels.push_back(case_.kernels[index]);
  kernel_set.loader = [this, kernel_indices](std::size_t index, int) {
    return modules_[kernel_indices[index]].get_kernel(kKernelName);
  };
  cuda::DeviceProgram program{kernel_set};
  if (kernel_set.kernels.back().recurrence != Recurrence::viterbi)
    program.create_sum_product_kernels = [kernel_set] { return kernel_set; };
  return {cuda::make_runner(case_.graph, program, options), {{}, {}, alphabet_}, nullptr, options};
}

profile::Backend LoadedCase::create_backend(const Options& options) const {
  const auto loader = [this](const cuda::ProfileShape& shape, int) {
    return modules_.at(std::ranges::find(case_.shapes, shape) - case_.shapes.begin())
        .get_kernel(kKernelName);
  };
  return cuda::make_backend(loader, options);
}

void check_kernels(const LoadedCase& loaded, const Options& options) {
  const KernelCase& test_case = loaded.get_case();
  if (test_case.is_profile()) check_profile(loaded, options);
  for (std::size_t index = 0; index < test_case.kernels.size(); ++index) {
    const cuda::DeviceKernel& kernel = test_case.kernels[index];
    if (kernel.recurrence == Recurrence::viterbi) {
      check_runner(test_case, loaded.create_decoder(options, {index}).get_runner(),
                   kernel.precision);
    } else if (kernel.recurrence == Recurrence::forward) {
      check_sum_product(test_case, loaded.create_decoder(options, {index, index + 1}),
                        kernel.is_logarithmic);
    }
  }
  if (test_case.purpose == CasePurpose::shape && !test_case.is_profile() &&
      !cuda::RowLayout{test_case.graph, test_case.kernels[0]}.has_packed_costs())
    check_device_arrays(test_case, loaded.create_decoder(options));
}

void check_decoder(const KernelCase& test_case, const Decoder& decoder) {
  std::vector<Sequence> batch;
  batch.reserve(test_case.samples.size());
  for (const Sample& sample : test_case.samples)
    batch.push_back(make_sequence(test_case.graph, sample.observations));
  const std::vector<Decoding> decodings = decoder.decode(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Sample& sample = test_case.samples[i];
    require_within_error_bound(test_case, sample, "score",
                               -decodings[i].log_prob * std::numbers::log2e);
    require_within_error_bound(test_case, sample, "decoded path cost",
                               compute_path_cost(test_case, sample, decodings[i].path));
  }
}

void check_searcher(const KernelCase& test_case, const Searcher& searcher) {
  const std::vector<double> bits = searcher.score(get_targets(test_case));
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const double expected = test_case.samples[i].expected_bits;
    require_near(test_case, "score", bits[i], expected,
                 std::isfinite(expected) ? 1e-3 + 2e-6 * std::abs(expected) : 0);
  }
}

Sequence make_sequence(const Graph& graph, std::span<const std::byte> observations) {
  const std::size_t length = observations.size() / graph.get_step_bytes();
  if (graph.code_count == 0)
    return {reinterpret_cast<const double*>(observations.data()), length, graph.column_count};
  const Sequence symbols =
      graph.get_step_bytes() == 1
          ? Sequence(std::span(reinterpret_cast<const std::uint8_t*>(observations.data()), length))
          : Sequence(std::span(reinterpret_cast<const Symbol*>(observations.data()), length));
  return symbols.view_as_codes();
}

}  // namespace vitgen::test
