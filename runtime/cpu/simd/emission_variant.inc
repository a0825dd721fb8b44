// Defines `compute_block_costs`, the emission stage for vectors of VITGEN_VECTOR_BYTES. It
// transposes the features into lanes, runs the emission kernel, and then applies what is not
// specialised: missing features, factorials, mixture sums and the density floor.

// clang-format off
#include "templates/simd/vector.hpp"
#include "templates/simd/prelude.hpp"
#include "templates/simd/math.hpp"
#include "templates/emissions/prelude.hpp"
#include "templates/emissions/kernel.hpp"
#include "runtime/cpu/simd/transpose.inc"
#include "runtime/cpu/simd/emission_marginals.inc"
// clang-format on

/// Runs the template with a constant form and, unless `kInputCount` is 0, a constant input count.
template <Index kForm, Index kInputCount>
[[gnu::flatten]] void run_generic_kernel(const void* untyped_plan, const void* untyped_job) {
  auto plan = load_unaligned<EmissionPlan>(untyped_plan);
  plan.form = kForm;
  plan.tile_size = kEmissionTileSize;
  if (kInputCount != 0) plan.input_count = kInputCount;
  run_emission_kernel(plan, load_unaligned<EmissionJob>(untyped_job));
}

KernelFunction select_kernel(const EmissionTables& tables) {
  if (const KernelFunction function = tables.distribution.kernels[static_cast<std::size_t>(kIsa)])
    return function;
  if (tables.form == kLinearForm) return run_generic_kernel<kLinearForm, 0>;
  if (tables.form == kTriangularForm) return run_generic_kernel<kTriangularForm, 0>;
  return tables.input_count == 1 ? run_generic_kernel<kDiagonalForm, 1>
                                 : run_generic_kernel<kDiagonalForm, 0>;
}

/// Transposes the values [first_index, first_index + count) of each lane into `features`. Returns
/// whether any is missing.
bool load_features(const double* const* lane_features, std::size_t first_index, std::size_t count,
                   Reals* features) {
  constexpr Count kLineValueCount = kAlignment / sizeof(double);
  const std::byte* lane_pointers[kLaneCount];
  for (Index lane = 0; lane < kLaneCount; ++lane)
    lane_pointers[lane] = reinterpret_cast<const std::byte*>(lane_features[lane] + first_index);
  Quads is_observed = Quads{} - 1;
  for (std::size_t index = 0; index + 1 < count; index += 2) {
    for (Index lane = 0; index % kLineValueCount == 0 && lane < kLaneCount; ++lane)
      prefetch_line(lane_pointers[lane] + index * sizeof(double),
                    kPrefetchDistance * sizeof(double));
    Codes pair[kWordsPerSubvector];
    load_transposed(lane_pointers, index * sizeof(double), pair);
    features[index] = Reals(pair[0]);
    features[index + 1] = Reals(pair[1]);
    is_observed &= find_observed_lanes(Reals(pair[0]) + Reals(pair[1]));
  }
  if (count % 2 != 0) {
    Reals last{};
    for (Index lane = 0; lane < kLaneCount; ++lane)
      last[lane] = lane_features[lane][first_index + count - 1];
    features[count - 1] = last;
    is_observed &= find_observed_lanes(last);
  }
  return has_missing_lane(is_observed);
}

/// Writes the inputs of the linear form for one step. EmissionTables lists them.
[[gnu::always_inline]] inline void derive_linear_inputs(DistributionType type, Count feature_count,
                                                        const Reals* features, Reals* inputs) {
  const Reals one = broadcast_real(1);
  for (Count k = 0; k < feature_count; ++k) {
    const Quads is_observed = find_observed_lanes(features[k]);
    const Reals count = mask_lanes(is_observed, features[k]);
    inputs[k] = count;
    if (type == DistributionType::poisson) inputs[feature_count + k] = mask_lanes(is_observed, one);
    if (type == DistributionType::bernoulli)
      inputs[feature_count + k] = mask_lanes(is_observed, one - count);
  }
}

/// Returns log2(n!) for whole numbers n, from `table` or from Stirling's series.
Reals compute_factorial_bits(const FactorialTable& table, Reals counts) {
  const Reals max_index = broadcast_real(std::tuple_size_v<FactorialTable> - 1);
  const Reals indices = min(counts, max_index);
  Reals bits{};
  for (Index lane = 0; lane < kLaneCount; ++lane)
    bits[lane] = table[static_cast<int>(indices[lane])];
  if (!has_greater_lane(counts, max_index)) return bits;
  const Reals n = max(counts, max_index);
  const Reals inverse = 1 / n;
  const Reals correction = inverse * (1.0 / 12 - inverse * inverse * (1.0 / 360));
  const Reals series = (n + 0.5) * compute_log2(n) + (correction - n) * std::numbers::log2e +
                       std::log2(2 * std::numbers::pi) / 2;
  return counts > max_index ? series : bits;
}

/// Adds sum_k log2(x[k]!) to the costs of one step, less log2((sum_k x[k])!) for a multinomial.
void add_factorials(const EmissionTables& tables, const Reals* counts, Reals* costs) {
  const FactorialTable& table = get_factorial_table();
  Reals bits{};
  Reals trial_count{};
  for (Count k = 0; k < tables.distribution.feature_count; ++k) {
    bits += compute_factorial_bits(table, counts[k]);
    trial_count += counts[k];
  }
  if (tables.distribution.type == DistributionType::multinomial)
    bits -= compute_factorial_bits(table, trial_count);
  for (Count state = 0; state < std::ssize(tables.biases); ++state) costs[state] += bits;
}

/// Returns -log2(sum_m 2^-costs[m]).
[[gnu::always_inline]] inline Reals sum_components(const Reals* costs, Count component_count) {
  // The sum is at least 1, so smaller terms than this do not change it.
  constexpr double kMinExponent = -100;
  Reals min_cost = costs[0];
  for (Count m = 1; m < component_count; ++m) min_cost = min(min_cost, costs[m]);
  Reals sum{};
  // `max` returns its second argument for the NaN of two infinite costs.
  for (Count m = 0; m < component_count; ++m)
    sum += compute_exp2(max(min_cost - costs[m], broadcast_real(kMinExponent)));
  return min_cost - compute_log2(sum);
}

void apply_density_floor(double floor_cost, Count state_count, Reals* costs) {
  Reals min_cost = costs[0];
  for (Count state = 1; state < state_count; ++state) min_cost = min(min_cost, costs[state]);
  for (Count state = 0; state < state_count; ++state)
    costs[state] = min_cost > floor_cost ? broadcast_real(floor_cost) : costs[state];
}

/// The intermediate arrays for up to `max_step_count` steps, which together stay in the L1 cache.
struct EmissionWorkspace {
  static constexpr Count kPreferredVectorCount = (8 << 10) / sizeof(Reals);

  explicit EmissionWorkspace(const EmissionTables& tables) {
    const Count feature_count = tables.distribution.feature_count;
    const Count component_count = std::ssize(tables.biases);
    const Count input_count = tables.form == kLinearForm ? tables.input_count : 0;
    const Count step_size = feature_count + input_count + component_count;
    max_step_count = std::max<Count>(kPreferredVectorCount / step_size / kEmissionTileSize, 1) *
                     kEmissionTileSize;
    const Count scratch_size = tables.form == kTriangularForm
                                   ? feature_count * (feature_count / 2 + kEmissionTileSize)
                                   : 3 * feature_count;
    features = static_cast<Reals*>(
        get_thread_workspace((max_step_count * step_size + scratch_size) * sizeof(Reals)));
    component_costs = features + max_step_count * (feature_count + input_count);
    inputs = input_count == 0 ? features : features + max_step_count * feature_count;
    scratch = component_costs + max_step_count * component_count;
  }

  Count max_step_count;
  Reals* features;
  Reals* inputs;
  Reals* component_costs;
  Reals* scratch;
};

/// Computes the component costs of `step_count` steps from `first_step`. `costs` must have room for
/// at least one tile.
void compute_component_costs(const EmissionTables& tables, const EmissionPlan& plan,
                             const EmissionWorkspace& workspace, const double* const* lane_features,
                             Count first_step, Count step_count, Reals* costs) {
  const DistributionType type = tables.distribution.type;
  const Count feature_count = tables.distribution.feature_count;
  const Count padded_step_count = std::max<Count>(step_count, kEmissionTileSize);
  const bool has_missing = load_features(lane_features, first_step * feature_count,
                                         step_count * feature_count, workspace.features);
  for (Count index = step_count * feature_count; index < padded_step_count * feature_count; ++index)
    workspace.features[index] = Reals{};
  for (Count step = 0; plan.form == kLinearForm && step < padded_step_count; ++step) {
    derive_linear_inputs(type, feature_count, workspace.features + step * feature_count,
                         workspace.inputs + step * plan.input_count);
  }

  const EmissionJob job{workspace.inputs, costs, workspace.scratch, padded_step_count};
  select_kernel(tables)(&plan, &job);

  const bool has_counts =
      type == DistributionType::poisson || type == DistributionType::multinomial;
  for (Count step = 0; has_counts && step < step_count; ++step)
    add_factorials(tables, workspace.inputs + step * plan.input_count,
                   costs + step * plan.component_count);
  // The inputs of the other types already exclude missing features.
  if (!has_missing || !(is_gaussian(type) || type == DistributionType::multinomial)) return;
  for (Count step = 0; step < step_count; ++step) {
    marginalize_missing_features(tables, workspace.features + step * feature_count,
                                 costs + step * plan.component_count, workspace.scratch);
  }
}

void compute_block_costs(const EmissionTables& tables, const EmissionBlock& block) {
  const EmissionPlan plan = tables.get_plan();
  const EmissionWorkspace workspace(tables);
  const Count mixture_size = tables.distribution.component_count;
  const Count state_count = plan.component_count / mixture_size;
  const auto total_step_count = static_cast<Count>(block.step_count);
  for (Count first_step = 0; first_step < total_step_count;
       first_step += workspace.max_step_count) {
    const Count step_count = std::min(workspace.max_step_count, total_step_count - first_step);
    Reals* const state_costs =
        reinterpret_cast<Reals*>(block.state_costs) + first_step * state_count;
    const bool is_direct = mixture_size == 1 && step_count >= kEmissionTileSize;
    Reals* const costs = is_direct ? state_costs : workspace.component_costs;
    compute_component_costs(tables, plan, workspace, block.lane_features, first_step, step_count,
                            costs);

    if (block.component_costs != nullptr) {
      __builtin_memcpy(block.component_costs + first_step * plan.component_count * kLaneCount,
                       costs, step_count * plan.component_count * sizeof(Reals));
    }
    for (Count index = 0; !is_direct && index < step_count * state_count; ++index) {
      state_costs[index] = mixture_size == 1
                               ? costs[index]
                               : sum_components(costs + index * mixture_size, mixture_size);
    }
    for (Count step = 0; tables.floor_cost < __builtin_inf() && step < step_count; ++step)
      apply_density_floor(tables.floor_cost, state_count, state_costs + step * state_count);
  }
}

#undef VITGEN_VECTOR_BYTES
