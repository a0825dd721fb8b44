// Emission distributions. For a step's features x, the cost of one mixture component in bits is
//
//   Gaussian     w + sum_d (c[d] + ((x[d] - a[d]) b[d])^2)
//   Bernoulli    sum_d (a[d] if x[d] = 1, else b[d])
//   Poisson      sum_d (c[d] + x[d] a[d] + log2 x[d]!)
//   multinomial  sum_d (x[d] a[d] + log2 x[d]!) - log2 n! + n log2 sum_d c[d], where n = sum_d x[d]
//
// The sums omit missing (NaN) features. ModelTables::emissions holds the quads (a, b, c, w),
// indexed [slot][component][feature][thread].

__device__ inline double load_feature(const Job& job, const Byte* features, Index feature) {
  return load_real(features + feature * job.input.column_stride, job.input.element_bytes,
                   job.input.is_bfloat16);
}

__device__ inline bool has_counts(const DistributionPlan& distribution) {
  return distribution.family == kPoissonFamily || distribution.family == kMultinomialFamily;
}

/// Each comparison is false for NaN.
__device__ inline bool is_invalid_feature(const DistributionPlan& distribution, double value) {
  return value > distribution.max_feature ||
         (distribution.family == kGaussianFamily ? value < -distribution.max_feature
                                                 : value < 0 || value > floor(value));
}

/// Validates the features, and computes the terms that do not depend on the state.
__device__ inline void scan_features(const DistributionPlan& distribution, const Job& job,
                                     const Byte* features, Index step, double& trial_count,
                                     double& factorial_cost, Index& invalid_step) {
#pragma unroll 1
  for (Index feature = 0; feature < distribution.feature_count; ++feature) {
    const double value = load_feature(job, features, feature);
    if (is_invalid_feature(distribution, value)) invalid_step = get_min(invalid_step, step);
    if (has_counts(distribution) && value > 0) {
      trial_count += value;
      factorial_cost += lgamma(value + 1) * kLog2E;
    }
  }
  if (distribution.family == kMultinomialFamily) factorial_cost -= lgamma(trial_count + 1) * kLog2E;
}

/// Adds to `cost` the terms that depend on a component's `parameters`.
__device__ inline void add_component_cost(const Plan& plan, const Job& job, const Byte* features,
                                          const Quad* parameters, double trial_count,
                                          double& cost) {
  double observed_mass = 0;
  if (plan.distribution.family == kGaussianFamily) cost += parameters[0].values[3];
#pragma unroll 1
  for (Index feature = 0; feature < plan.distribution.feature_count; ++feature) {
    const double value = load_feature(job, features, feature);
    const Quad quad = parameters[feature * plan.thread_count];
    if (value > -kInfiniteCost) {
      if (plan.distribution.family == kGaussianFamily) {
        const double deviation = (value - quad.values[0]) * quad.values[1];
        cost += quad.values[2] + deviation * deviation;
      } else if (plan.distribution.family == kBernoulliFamily) {
        cost += value == 1 ? quad.values[0] : quad.values[1];
      } else {
        if (value > 0) cost += value * quad.values[0];
        observed_mass += quad.values[2];
      }
    }
  }
  if (plan.distribution.family == kPoissonFamily) cost += observed_mass;
  if (plan.distribution.family == kMultinomialFamily && observed_mass > 0)
    cost += trial_count * log2(observed_mass);
}

/// Sets `row` to the costs, in bits, of the features at `step`.
__device__ inline void compute_feature_costs(const Plan& plan, const Job& job, Index thread_index,
                                             const Byte* features, Index step, Cost* row,
                                             Cost* exchange, Index& invalid_step) {
  const Index component_stride = plan.distribution.feature_count * plan.thread_count;
  double trial_count = 0;
  double factorial_cost = 0;
  scan_features(plan.distribution, job, features, step, trial_count, factorial_cost, invalid_step);
  for (Index slot = 0; slot < plan.slot_count; ++slot) {
    const Quad* const parameters = job.tables.emissions + thread_index +
                                   slot * plan.distribution.component_count * component_stride;
    double state_cost = kInfiniteCost;
#pragma unroll 1
    for (Index component = 0; component < plan.distribution.component_count; ++component) {
      double cost = factorial_cost;
      add_component_cost(plan, job, features, parameters + component * component_stride,
                         trial_count, cost);
      state_cost = plan.distribution.component_count > 1 ? add_costs(state_cost, cost) : cost;
    }
    row[slot] = has_state(plan, thread_index, slot) ? state_cost : kInfiniteCost;
  }
  if (plan.distribution.has_floor) {
    Cost min_cost = 0;
    find_row_min(plan, thread_index, row, exchange, min_cost);
    for (Index slot = 0; slot < plan.slot_count; ++slot) {
      if (min_cost > plan.distribution.floor_cost && has_state(plan, thread_index, slot))
        row[slot] = plan.distribution.floor_cost;
    }
  }
}
