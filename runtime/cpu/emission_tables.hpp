#pragma once

#include <cstddef>
#include <vector>

#include "runtime/cpu/kernel_plans.hpp"
#include "vitgen/distribution.hpp"

namespace vitgen::kernel {
#include "templates/emissions/plan.hpp"
}  // namespace vitgen::kernel

namespace vitgen {

/// The tables that the emission stage derives from a Distribution. Costs are in bits. With x the D
/// features of a step, and "observed" 1 or 0 for each, the inputs of the linear form are
///   poisson      x (0 if missing), then observed
///   bernoulli    x == 1, then x == 0
///   multinomial  x (0 if missing)
/// The stage adds the factorials, which are the same for all states.
struct EmissionTables {
  /// `parameters` must be valid, and the arrays that it views must outlive this object.
  explicit EmissionTables(const Distribution& parameters);

  /// Returns a view of the kernel's tables.
  [[nodiscard]] kernel::EmissionPlan get_plan() const;

  Distribution distribution;
  kernel::Index form;
  kernel::Index input_count;
  std::vector<double> biases;
  std::vector<double> scales;
  std::vector<double> coefficients;

  /// For Gaussians with missing features. Each component has the cost of its mixture weight, the
  /// scale and the normalization cost of each feature's marginal and, in the triangular form, the
  /// correlations below the diagonal.
  std::vector<double> weight_costs;
  std::vector<double> marginal_scales;
  std::vector<double> marginal_costs;
  std::vector<double> correlations;

  /// The cost of Distribution::density_floor, or infinity if it never applies.
  double floor_cost;
};

/// Returns the estimated cycles of the emission stage for one vector of observations, or 0 if
/// `distribution` is empty.
double estimate_emission_cycles(const Distribution& distribution);

}  // namespace vitgen
