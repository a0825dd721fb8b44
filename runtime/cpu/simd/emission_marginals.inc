// Corrects the costs of one step in the lanes that have a missing feature. The other lanes keep
// their bits, so that a step's costs do not depend on which observations share its vector.

[[gnu::always_inline]] inline Quads find_observed_lanes(Reals features) {
  return features == features;  // NOLINT(misc-redundant-expression): false for NaN
}

[[gnu::always_inline]] inline Reals mask_lanes(Quads mask, Reals values) {
  return Reals(mask & Quads(values));
}

[[gnu::always_inline]] inline bool has_missing_lane(Quads is_observed) {
  return has_greater_lane(Words(is_observed), Words{} - 1);
}

/// Returns the cost of a Gaussian component for the observed features. With R its correlation
/// matrix, in which a missing feature has the row and column of the identity, R = L P L' for a unit
/// triangular L and pivots P. With y = L^-1 z for the standardized features z,
///   cost = sum over observed k of (marginal_cost[k] + y[k]^2 / P[k] + log2(P[k]) / 2).
/// `scratch` has D (D + 5) / 2 vectors, which only the triangular form uses.
Reals compute_marginal_cost(const EmissionTables& tables, Count component, const Reals* features,
                            Reals* scratch) {
  // A pivot is at least that of the complete matrix; the bound only guards against rounding.
  constexpr double kMinPivot = 1e-17;
  const Count size = tables.input_count;
  Reals* const solved = scratch;
  Reals* const inverse_pivots = solved + size;
  Reals* const scaled_row = inverse_pivots + size;  // L[k][j] P[j]
  Reals* const factor = scaled_row + size;
  Reals cost = broadcast_real(tables.weight_costs[component]);
  for (Count k = 0; k < size; ++k) {
    const Count index = component * size + k;
    const Quads is_observed = find_observed_lanes(features[k]);
    Reals y = mask_lanes(is_observed, (features[k] - tables.distribution.means[index]) *
                                          tables.marginal_scales[index]);
    cost += mask_lanes(is_observed, broadcast_real(tables.marginal_costs[index]));
    if (tables.form == kDiagonalForm) {
      cost += y * y;
      continue;
    }
    const Count row_offset = k * (k - 1) / 2;
    const double* const correlations =
        tables.correlations.data() + component * (size * (size - 1) / 2) + row_offset;
    Reals pivot = broadcast_real(1);
    for (Count j = 0; j < k; ++j) {
      Reals entry = mask_lanes(is_observed & find_observed_lanes(features[j]),
                               broadcast_real(correlations[j]));
      for (Count i = 0; i < j; ++i) entry -= scaled_row[i] * factor[j * (j - 1) / 2 + i];
      scaled_row[j] = entry;
      factor[row_offset + j] = entry * inverse_pivots[j];
      pivot -= entry * factor[row_offset + j];
      y -= factor[row_offset + j] * solved[j];
    }
    pivot = max(pivot, broadcast_real(kMinPivot));
    solved[k] = y;
    inverse_pivots[k] = 1 / pivot;
    cost += y * y * inverse_pivots[k] + compute_log2(pivot) / 2;
  }
  return saturate_triangular_costs(cost);
}

/// Given their total n, the observed counts are multinomial with renormalized probabilities. This
/// returns `cost` + n log2(observed probability mass / total mass).
Reals renormalize_multinomial_cost(const EmissionTables& tables, Count state, const Reals* features,
                                   Reals cost) {
  const Count size = tables.input_count;
  Reals trial_count{};
  Reals observed_mass{};
  double total_mass = 0;
  for (Count k = 0; k < size; ++k) {
    const Quads is_observed = find_observed_lanes(features[k]);
    const double probability = tables.distribution.means[state * size + k];
    trial_count += mask_lanes(is_observed, features[k]);
    observed_mass += mask_lanes(is_observed, broadcast_real(probability));
    total_mass += probability;
  }
  // The factor makes a subnormal mass normal.
  constexpr double kMassFactor = 0x1p64;
  const Reals log_ratio = compute_log2(observed_mass * kMassFactor) -
                          compute_log2(broadcast_real(total_mass * kMassFactor));
  return cost + mask_lanes(observed_mass > 0, trial_count * log_ratio);
}

void marginalize_missing_features(const EmissionTables& tables, const Reals* features,
                                  Reals* component_costs, Reals* scratch) {
  Quads is_complete = find_observed_lanes(features[0]);
  for (Count k = 1; k < tables.input_count; ++k) is_complete &= find_observed_lanes(features[k]);
  if (!has_missing_lane(is_complete)) return;
  for (Count component = 0; component < std::ssize(tables.biases); ++component) {
    const Reals cost = component_costs[component];
    const Reals marginal_cost =
        tables.form == kLinearForm ? renormalize_multinomial_cost(tables, component, features, cost)
                                   : compute_marginal_cost(tables, component, features, scratch);
    component_costs[component] = is_complete ? cost : marginal_cost;
  }
}
