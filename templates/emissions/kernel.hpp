// The emission kernel: the cost of each component for each observation. See plan.hpp for the forms.
// Each helper processes one tile of steps for one component, and accumulates into `sums`.

[[gnu::always_inline]] inline void add_diagonal_terms(const EmissionPlan& plan, Count component,
                                                      const Reals* inputs, Reals* sums) {
  for (Count k = 0; k < plan.input_count; ++k) {
    const Reals center = broadcast_real(plan.centers[component * plan.input_count + k]);
    const Reals scale = broadcast_real(plan.scales[component * plan.input_count + k]);
    for (Count i = 0; i < plan.tile_size; ++i) {
      const Reals y = (inputs[i * plan.input_count + k] - center) * scale;
      sums[i] = multiply_add(y, y, sums[i]);
    }
  }
}

/// Solves for y by forward substitution. `solved` receives y[k] of the tile's steps, for each k.
[[gnu::always_inline]] inline void add_triangular_terms(const EmissionPlan& plan, Count component,
                                                        const Reals* inputs, Reals* solved,
                                                        Reals* sums) {
  for (Count k = 0; k < plan.input_count; ++k) {
    const Reals center = broadcast_real(plan.centers[component * plan.input_count + k]);
    const Reals scale = broadcast_real(plan.scales[component * plan.input_count + k]);
    const Count row_offset = component * plan.coefficient_count + k * (k - 1) / 2;
    Reals y[kEmissionTileSize];
    for (Count i = 0; i < plan.tile_size; ++i)
      y[i] = (inputs[i * plan.input_count + k] - center) * scale;
    for (Count j = 0; j < k; ++j) {
      const Reals coefficient = broadcast_real(plan.coefficients[row_offset + j]);
      for (Count i = 0; i < plan.tile_size; ++i)
        y[i] = multiply_add(coefficient, solved[j * kEmissionTileSize + i], y[i]);
    }
    for (Count i = 0; i < plan.tile_size; ++i) {
      solved[k * kEmissionTileSize + i] = y[i];
      sums[i] = multiply_add(y[i], y[i], sums[i]);
    }
  }
  for (Count i = 0; i < plan.tile_size; ++i) sums[i] = saturate_triangular_costs(sums[i]);
}

[[gnu::always_inline]] inline void add_linear_terms(const EmissionPlan& plan, Count component,
                                                    const Reals* inputs, Reals* sums) {
  for (Count k = 0; k < plan.input_count; ++k) {
    const Reals coefficient = broadcast_real(plan.coefficients[component * plan.input_count + k]);
    for (Count i = 0; i < plan.tile_size; ++i)
      sums[i] = multiply_add(coefficient, inputs[i * plan.input_count + k], sums[i]);
  }
  for (Count i = 0; i < plan.tile_size; ++i) sums[i] = saturate_linear_costs(sums[i]);
}

/// The kernel's entry point.
inline void run_emission_kernel(const EmissionPlan& plan, const EmissionJob& job) {
  const Reals* const all_inputs = job.inputs;
  Reals* const all_costs = job.costs;
  Reals* const scratch = job.scratch;
  const Count step_count = job.step_count;
  for (Count step = 0; step < step_count; step += kEmissionTileSize) {
    // The last tile may overlap the previous one.
    const Count first_step =
        step + kEmissionTileSize <= step_count ? step : step_count - kEmissionTileSize;
    const Reals* const inputs = all_inputs + first_step * plan.input_count;
    Reals* const costs = all_costs + first_step * plan.component_count;
    for (Count component = 0; component < plan.component_count; ++component) {
      Reals sums[kEmissionTileSize];
      for (Count i = 0; i < plan.tile_size; ++i) sums[i] = broadcast_real(plan.biases[component]);
      if (plan.form == kDiagonalForm) {
        add_diagonal_terms(plan, component, inputs, sums);
      } else if (plan.form == kTriangularForm) {
        add_triangular_terms(plan, component, inputs, scratch, sums);
      } else {
        add_linear_terms(plan, component, inputs, sums);
      }
      for (Count i = 0; i < plan.tile_size; ++i)
        costs[i * plan.component_count + component] = sums[i];
    }
  }
}
