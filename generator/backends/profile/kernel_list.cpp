#include "generator/backends/profile/kernel_list.hpp"

#include "runtime/profile/cpu_aligner.hpp"
#include "runtime/profile/kernel_tables.hpp"
#include "runtime/profile/weights.hpp"

namespace vitgen {
namespace {

using profile::Stage;
using profile::VectorLayout;
using KernelVisitor = std::function<void(const PlannedKernel&)>;

/// Excludes the emission look-up of the lanes kernel and the deletion correction of eager stripes.
constexpr double kOperationsPerCell = 12;

template <class... Element>
std::size_t sum_table_bytes(const profile::Table<Element>&... tables) {
  return ((tables.size * sizeof(Element)) + ...);
}

template <class Score, class Weight>
void visit_striped_kernel(Stage stage, VectorLayout layout,
                          const profile::ProfileWeights<Weight>& weights, Isa isa,
                          const KernelVisitor& visit) {
  const profile::KernelKey key{stage, layout, isa};
  const profile::StripesTables<Score> tables(weights, key);
  const auto& plan = tables.plan;
  visit(
      {key, &plan,
       sum_table_bytes(plan.emissions, plan.transition_scores, plan.deletion_prefix_sums,
                       plan.cross_lane_deletion_scores),
       plan.strip_count * (kOperationsPerCell * plan.stripe_count + 2 * plan.eager_stripe_count)});
}

template <class Score>
void visit_fixed_point_kernels(Stage stage, const profile::FixedPointWeights& weights, Isa isa,
                               const KernelVisitor& visit) {
  if (profile::GroupingStrategy(isa, sizeof(Score), weights.transition_scores.size(), true)
          .layout == VectorLayout::pairs) {
    visit_striped_kernel<Score>(stage, VectorLayout::pairs, weights, isa, visit);
  } else {
    const profile::KernelKey key{stage, VectorLayout::lanes, isa};
    const profile::LanesTables<Score> tables(weights, key);
    const auto& plan = tables.plan;
    visit({key, &plan, sum_table_bytes(plan.emissions, plan.transition_scores),
           (kOperationsPerCell + 1) * plan.node_count * sizeof(Score) / get_vector_bytes(isa)});
  }
  visit_striped_kernel<Score>(stage, VectorLayout::stripes, weights, isa, visit);
}

}  // namespace

void for_each_kernel(const Profile& profile, Isa isa, bool use_float64,
                     const KernelVisitor& visit) {
  const profile::LogOdds odds = profile::convert_to_log_odds(profile, Scoring::viterbi);
  if (profile.msv) {
    const profile::KernelKey key{Stage::ssv_filter, VectorLayout::diagonals, isa, false};
    const profile::DiagonalsTables tables({profile::quantize_msv_emissions(odds.emissions)}, key);
    visit({key, &tables.plan, sum_table_bytes(tables.plan.emissions),
           2.0 * tables.plan.stripe_count});
    visit_striped_kernel<short>(Stage::viterbi_saturating, VectorLayout::stripes,
                                profile::create_saturating_weights(odds), isa, visit);
  }
  if (const profile::FixedPointRange range(odds); range.is_usable() && !use_float64) {
    visit_fixed_point_kernels<short>(
        Stage::viterbi_filter,
        profile::create_fixed_point_weights(odds, range, Stage::viterbi_filter), isa, visit);
    visit_fixed_point_kernels<int>(
        Stage::viterbi_int32,
        profile::create_fixed_point_weights(odds, range, Stage::viterbi_int32), isa, visit);
  }
  visit_striped_kernel<double>(Stage::viterbi_float64, VectorLayout::stripes,
                               profile::create_float64_weights(odds), isa, visit);
}

}  // namespace vitgen
