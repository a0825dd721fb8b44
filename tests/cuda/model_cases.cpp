#include "tests/cuda/model_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numbers>
#include <ranges>

#include "generator/backends/cuda/kernel_source.hpp"
#include "tests/support/oracle.hpp"

namespace vitgen::test {

Model KernelShape::create_model() const {
  if (!distribution) return create_random_model(model_parameters);
  Model model = create_distribution_model(*distribution, model_parameters);
  model.distribution.density_floor = density_floor;
  return model;
}

std::vector<KernelShape> get_kernel_shapes() {
  return {
      {"thread",
       {.state_count = 7, .has_zeros = true, .has_end_weights = true},
       {.thread_count = 1}},
      {"thread_auxiliary_states",
       {.shape = GraphShape::hub, .state_count = 14, .symbol_count = 300},
       {.thread_count = 1}},
      {"thread_scores",
       {.state_count = 5, .symbol_count = 0, .column_count = 3},
       {.thread_count = 1}},
      {"warp_auxiliary_states",
       {.shape = GraphShape::hub, .state_count = 75, .symbol_count = 20},
       {.thread_count = 32}},
      {"block_auxiliary_states_external_emissions",
       {.shape = GraphShape::hub, .state_count = 300, .is_shuffled = true},
       {.max_emission_bytes = 0, .thread_count = 64}},
      {"block_dense",
       {.state_count = 40, .has_end_weights = true},
       {.max_register_count = 24, .thread_count = 64}},
      {"warp_dense_interleaved_slots", {.state_count = 37}, {.thread_count = 32}},
      {"block_band_scores",
       {.shape = GraphShape::banded, .state_count = 100, .symbol_count = 0},
       {.thread_count = 96}},
      {"block_irregular_edges",
       {.shape = GraphShape::sparse, .state_count = 150, .has_zeros = true},
       {.max_shared_bytes = 0, .thread_count = 64}},
      {"block_in_memory",
       {.shape = GraphShape::chain, .state_count = 140},
       {.max_register_count = 4, .thread_count = 32}},
      {"thread_mixture",
       {.state_count = 3, .has_zeros = true},
       {.thread_count = 1},
       DistributionParameters{.type = DistributionType::gaussian_mixture, .feature_count = 2}},
      {"warp_poisson",
       {.state_count = 5},
       {.thread_count = 32},
       DistributionParameters{.type = DistributionType::poisson, .feature_count = 2}},
      {"thread_multinomial",
       {.state_count = 3, .has_zeros = true},
       {.thread_count = 1},
       DistributionParameters{.type = DistributionType::multinomial, .feature_count = 3}},
      {"block_bernoulli_floor",
       {.shape = GraphShape::banded, .state_count = 70},
       {.thread_count = 64},
       DistributionParameters{.type = DistributionType::bernoulli, .feature_count = 6},
       0.3},
      {"thread_covariance_on_host",
       {.state_count = 2},
       {.thread_count = 1},
       DistributionParameters{.covariance_type = CovarianceType::full, .feature_count = 2}},
  };
}

std::vector<std::size_t> make_assorted_lengths(std::size_t count) {
  constexpr std::array<std::size_t, 11> kLengths{1, 2, 8, 9, 65, 7, 17, 130, 3, 64, 33};
  std::vector<std::size_t> lengths(count);
  for (std::size_t i = 0; i < count; ++i)
    lengths[i] = kLengths[i % kLengths.size()] + i / kLengths.size();
  return lengths;
}

void add_model_case(Archive& archive, const std::string& name, CasePurpose purpose,
                    const Model& model, const std::vector<TestSequence>& inputs,
                    const cuda::KernelLimits& limits, bool includes_sum_product) {
  const WeightedModel costs = create_weighted_model(model, false);
  KernelCase test_case{.name_text = name, .purpose = purpose, .graph = costs.get_graph()};

  test_case.alphabet.assign(model.alphabet.begin(), model.alphabet.end());
  std::vector<cuda::KernelPlan> plans = cuda::plan_kernels(costs, {}, limits);
  if (includes_sum_product) plans.append_range(cuda::plan_sum_product_kernels(costs, {}, limits));
  std::deque<std::string> sources;
  for (const cuda::KernelPlan& plan : plans) {
    test_case.kernels.push_back(plan.get_device_kernel());
    test_case.sources.emplace_back(sources.emplace_back(cuda::generate_kernel_source(plan)));
  }

  const Model oracle_model = model.reads_features() ? convert_to_score_model(model) : model;
  const Oracle oracle(oracle_model);
  std::deque<std::vector<std::uint8_t>> bytes;
  for (const TestSequence& input : inputs) {
    TestSequence oracle_input = input;
    if (model.reads_features()) {
      oracle_input.scores = compute_expected_log_densities(model, input.scores);
      oracle_input.column_count = model.states.size();
      const double log_floor = std::log(model.distribution.density_floor);
      for (const auto row : oracle_input.scores | std::views::chunk(model.states.size())) {
        if (std::ranges::max(row) < log_floor) std::ranges::fill(row, log_floor);
      }
    }
    const ExpectedResult expected = oracle.score_sequence(oracle_input);
    const auto observations = costs.code_count == 0 ? std::as_bytes(std::span(input.scores))
                              : test_case.graph.get_step_bytes() == 1
                                  ? std::as_bytes(std::span(bytes.emplace_back(
                                        input.symbols.begin(), input.symbols.end())))
                                  : std::as_bytes(std::span(input.symbols));
    test_case.samples.push_back({observations, -expected.log_prob * std::numbers::log2e,
                                 expected.magnitude * std::numbers::log2e});
  }
  append_case(archive, test_case);
}

void add_shape_case(Archive& archive, const KernelShape& shape) {
  const Model model = shape.create_model();
  // Single-thread tasks must extend into a second block.
  const std::size_t count = shape.limits.thread_count == 1 ? cuda::kMultiTaskBlockSize + 5 : 11;
  std::vector<TestSequence> inputs;
  if (model.reads_features()) {
    for (const std::size_t length : make_assorted_lengths(11))
      inputs.emplace_back().scores = sample_features(model, length, length, 0.2);
  } else {
    inputs = create_random_batch(model, make_assorted_lengths(count), 1);
    inputs.push_back(create_random_input(model, 40, 2, InputDistribution::uniform));
    inputs.push_back(create_random_input(model, 40, 3, InputDistribution::ambiguous));
  }
  add_model_case(archive, shape.name, CasePurpose::shape, model, inputs, shape.limits, true);
}

}  // namespace vitgen::test
