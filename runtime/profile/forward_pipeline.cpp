#include "runtime/profile/forward_pipeline.hpp"

#include <numbers>
#include <utility>

namespace vitgen::profile {
namespace {

/// Every score passes a filter whose statistics the profile lacks.
double compute_min_bits(const std::optional<ScoreDistribution>& statistics, double p_value) {
  return statistics ? statistics->compute_bits(p_value) : kImpossibleScore;
}

}  // namespace

ForwardPipeline::ForwardPipeline(const Profile& profile, Isa isa, Backend backend)
    : molecule_(profile.molecule),
      msv_statistics_(profile.msv),
      viterbi_statistics_(profile.viterbi),
      forward_statistics_(profile.forward),
      odds_(convert_to_log_odds(profile, Scoring::forward)),
      isa_(isa),
      backend_(std::move(backend)),
      bias_filter_(profile, isa) {
  require_supported_isa(isa);
}

std::vector<ScoredTarget> ForwardPipeline::search_targets(
    std::span<const Residues> targets, const FilterOptions& filters,
    const DomainOptions& domain_options, const Options& options,
    std::span<std::uint8_t> passed_filter_counts) const {
  const std::vector<FilterCandidate> candidates =
      select_candidates(targets, filters, options, passed_filter_counts);
  if (candidates.empty()) return {};
  const ProbabilityModel& model = probability_model_.get_or_create(odds_, isa_);
  ForwardBackward target_pass(model, options);
  std::optional<DomainFinder> domain_finder;
  std::vector<ScoredTarget> results;
  for (const FilterCandidate& candidate : candidates) {
    const Residues target = targets[candidate.index];
    const double score = target_pass.score_target(target);
    if (!passes_forward_filter(candidate, target, score, filters.forward_p_value)) continue;
    if (!passed_filter_counts.empty()) ++passed_filter_counts[candidate.index];
    if (!domain_finder) {
      domain_finder.emplace(model, domain_model_.get_or_create(model, odds_, molecule_),
                            domain_options, options);
    }
    results.push_back(domain_finder->find_domains(target, target_pass, score));
    results.back().hit.target = candidate.index;
  }
  return results;
}

std::vector<std::size_t> ForwardPipeline::filter_targets(std::span<const Residues> targets,
                                                         const FilterOptions& filters,
                                                         const Options& options) const {
  std::vector<std::size_t> indices;
  std::optional<ForwardBackward> target_pass;
  for (const FilterCandidate& candidate : select_candidates(targets, filters, options, {})) {
    if (!target_pass) target_pass.emplace(probability_model_.get_or_create(odds_, isa_), options);
    const Residues target = targets[candidate.index];
    if (filters.forward_p_value >= 1 ||
        passes_forward_filter(candidate, target, target_pass->score_target(target),
                              filters.forward_p_value))
      indices.push_back(candidate.index);
  }
  return indices;
}

std::vector<FilterCandidate> ForwardPipeline::select_candidates(
    std::span<const Residues> targets, const FilterOptions& filters, const Options& options,
    std::span<std::uint8_t> passed_filter_counts) const {
  std::vector<FilterCandidate> candidates;
  const auto count_passed_filter = [&] {
    if (passed_filter_counts.empty()) return;
    for (const FilterCandidate& candidate : candidates) ++passed_filter_counts[candidate.index];
  };
  const double min_msv_bits = compute_min_bits(msv_statistics_, filters.msv_p_value);
  candidates =
      msv_filter_.get_or_create(odds_, isa_, backend_).select_targets(targets, min_msv_bits);
  count_passed_filter();
  if (filters.uses_bias_filter) {
    for (FilterCandidate& candidate : candidates)
      candidate.bias_bits = bias_filter_.compute_bias_bits(targets[candidate.index]);
    std::erase_if(candidates, [&](const FilterCandidate& candidate) {
      return candidate.msv_bits - candidate.bias_bits < min_msv_bits;
    });
  }
  count_passed_filter();
  apply_viterbi_filter(targets, filters.viterbi_p_value, options, candidates);
  count_passed_filter();
  return candidates;
}

void ForwardPipeline::apply_viterbi_filter(std::span<const Residues> targets, double p_value,
                                           const Options& options,
                                           std::vector<FilterCandidate>& candidates) const {
  // A target whose MSV score is already significant enough is not scored.
  const double min_msv_bits = compute_min_bits(msv_statistics_, p_value);
  const auto needs_score = [&](const FilterCandidate& candidate) {
    return candidate.msv_bits - candidate.bias_bits < min_msv_bits;
  };
  std::vector<Residues> scored_targets;
  for (const FilterCandidate& candidate : candidates) {
    if (needs_score(candidate)) scored_targets.push_back(targets[candidate.index]);
  }
  if (scored_targets.empty()) return;
  const std::vector<double> bits =
      viterbi_filter_.get_or_create(odds_, isa_, backend_).score_targets(scored_targets, options);
  const double min_bits = compute_min_bits(viterbi_statistics_, p_value);
  std::vector<FilterCandidate> survivors;
  auto next_bits = bits.begin();
  for (const FilterCandidate& candidate : candidates) {
    if (!needs_score(candidate) || *next_bits++ - candidate.bias_bits >= min_bits)
      survivors.push_back(candidate);
  }
  candidates = std::move(survivors);
}

bool ForwardPipeline::passes_forward_filter(const FilterCandidate& candidate, Residues target,
                                            double forward_score, double p_value) const {
  const double bits = (forward_score - compute_null_score(target.size())) * std::numbers::log2e;
  return bits - candidate.bias_bits >= compute_min_bits(forward_statistics_, p_value);
}

}  // namespace vitgen::profile
