#include "runtime/profile/viterbi_pipeline.hpp"

#include <algorithm>
#include <utility>

#include "runtime/profile/filter_options.hpp"
#include "runtime/profile/target_windows.hpp"
#include "runtime/profile/traceback.hpp"

namespace vitgen::profile {
namespace {

/// The Viterbi filter takes half the time of the int32 stage, so it is run only if it is expected
/// to reject more than half of the targets.
constexpr double kMaxViterbiFilterPValue = 0.3;
/// In bits; the documented error bound is 0.001.
constexpr double kMaxInt32Error = 0.00095;

}  // namespace

ViterbiPipeline::ViterbiPipeline(const Profile& profile, const SearchOptions& options,
                                 Backend backend)
    : molecule_(profile.molecule),
      is_single_domain_(options.scoring == Scoring::ssv),
      statistics_(get_statistics(profile, options.scoring)),
      ungapped_statistics_(profile.msv),
      odds_(convert_to_log_odds(profile, options.scoring)),
      range_(odds_),
      uses_fixed_point_(!options.use_float64 && range_.is_usable()),
      options_(options.runtime),
      backend_(std::move(backend)) {}

std::vector<Hit> ViterbiPipeline::search_targets(std::span<const Residues> targets,
                                                 std::size_t first_index,
                                                 const Selection& selection,
                                                 const Options& options) const {
  std::vector<Hit> hits;
  const auto add_hit_if_selected = [&](std::size_t index, double bits) {
    if (bits >= selection.min_bits) hits.push_back({index, Strand::plus, bits});
  };
  const auto compute_float64_bits = [&](const Candidate& candidate,
                                        std::span<const Residues> regions) {
    return candidate.length_model.score_offset +
           get_float64_stage().score_regions(candidate, regions,
                                             get_domain_reentry_score(candidate));
  };

  const bool uses_filter = selection.filter.value_or(false);
  std::vector<Candidate> candidates;
  candidates.reserve(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!targets[i].empty()) {
      candidates.emplace_back(odds_, molecule_, targets[i], first_index + i);
    } else if (!uses_filter) {
      add_hit_if_selected(first_index + i, kImpossibleScore);
    }
  }
  if (uses_filter && ungapped_statistics_) apply_msv_filter(targets, first_index, candidates);
  std::erase_if(candidates, [&](const Candidate& candidate) {
    if (!should_use_windows(candidate.residues)) return false;
    add_hit_if_selected(
        candidate.index,
        compute_float64_bits(candidate, find_regions(candidate, selection.min_bits, options)));
    return true;
  });
  const bool is_selective =
      statistics_ ? statistics_->compute_p_value(selection.min_bits) < kMaxViterbiFilterPValue
                  : selection.min_bits > kImpossibleScore;
  if (is_selective && uses_fixed_point_) apply_viterbi_filter(candidates, selection.min_bits);
  compute_exact_scores(candidates);
  for (const Candidate& candidate : candidates) {
    add_hit_if_selected(candidate.index,
                        candidate.length_model.score_offset + candidate.relative_score);
  }
  if (!std::ranges::is_sorted(hits, {}, &Hit::target)) std::ranges::sort(hits, {}, &Hit::target);
  return hits;
}

std::vector<Domain> ViterbiPipeline::find_domains(Residues target, const Options& options) const {
  if (target.empty()) return {};
  const Candidate candidate(odds_, molecule_, target, 0);
  std::vector<ScoreImprovement> improvements;
  get_float64_stage().score_regions(candidate, find_regions(candidate, kImpossibleScore, options),
                                    get_domain_reentry_score(candidate), &improvements);
  return trace_domains(odds_, candidate.residues, candidate.length_model.loop_score,
                       get_domain_reentry_score(candidate), improvements, options);
}

bool ViterbiPipeline::should_use_windows(Residues target) const {
  return uses_fixed_point_ && is_long_target(target.size(), range_);
}

void ViterbiPipeline::apply_msv_filter(std::span<const Residues> targets, std::size_t first_index,
                                       std::vector<Candidate>& candidates) const {
  std::vector<bool> has_passed(targets.size());
  for (const FilterCandidate& candidate :
       msv_filter_.get_or_create(odds_, options_.get_effective_isa(), backend_)
           .select_targets(targets,
                           ungapped_statistics_->compute_bits(FilterOptions().msv_p_value)))
    has_passed[candidate.index] = true;
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return !has_passed[candidate.index - first_index];
  });
}

void ViterbiPipeline::apply_viterbi_filter(std::vector<Candidate>& candidates,
                                           double min_bits) const {
  if (candidates.empty()) return;
  const FixedPointStage& stage = get_fixed_point_stage(Stage::viterbi_filter);
  stage.score_candidates(candidates);
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return !can_reach_threshold(
        candidate, candidate.relative_score + stage.compute_error_bound(candidate) + kMaxInt32Error,
        min_bits);
  });
}

void ViterbiPipeline::compute_exact_scores(std::span<Candidate> candidates) const {
  const auto compute_float64_score = [&](const Candidate& candidate) {
    return get_float64_stage().score_regions(candidate, {&candidate.residues, 1},
                                             get_domain_reentry_score(candidate));
  };
  // A candidate with a high score from an earlier stage is scored in float64 first. If that score
  // shows that the int32 stage would have deferred to float64, the int32 stage is skipped.
  std::vector<Candidate> int32_candidates;
  std::vector<Candidate*> originals;
  for (Candidate& candidate : candidates) {
    if (!uses_fixed_point_ || can_have_multiple_domains(candidate, candidate.relative_score - 1)) {
      candidate.relative_score = compute_float64_score(candidate);
      if (!uses_fixed_point_ ||
          can_have_multiple_domains(candidate, candidate.relative_score - kMaxInt32Error))
        continue;
    }
    int32_candidates.push_back(candidate);
    originals.push_back(&candidate);
  }
  if (int32_candidates.empty()) return;
  const FixedPointStage& int32_stage = get_fixed_point_stage(Stage::viterbi_int32);
  int32_stage.score_candidates(int32_candidates);
  for (std::size_t i = 0; i < int32_candidates.size(); ++i) {
    const double relative_score = int32_candidates[i].relative_score;
    const bool is_exact =
        relative_score >= FixedPointRange::kMinRelativeScore &&
        relative_score < -kImpossibleScore &&
        int32_stage.compute_error_bound(int32_candidates[i]) <= kMaxInt32Error &&
        !can_have_multiple_domains(int32_candidates[i], relative_score + kMaxInt32Error);
    originals[i]->relative_score =
        is_exact ? relative_score : compute_float64_score(int32_candidates[i]);
  }
}

std::vector<Residues> ViterbiPipeline::find_regions(const Candidate& candidate, double min_bits,
                                                    const Options& options) const {
  if (!should_use_windows(candidate.residues)) return {candidate.residues};
  const TargetWindows windows(candidate, range_, get_fixed_point_stage(Stage::viterbi_filter),
                              options);
  if (!can_reach_threshold(candidate, windows.get_max_domain_score(), min_bits)) return {};
  return windows.find_regions(get_float64_stage(), get_domain_reentry_score(candidate));
}

double ViterbiPipeline::get_domain_reentry_score(const Candidate& candidate) const {
  return is_single_domain_ ? kImpossibleScore : candidate.length_model.domain_reentry_score;
}

bool ViterbiPipeline::can_have_multiple_domains(const Candidate& candidate,
                                                double relative_score) const {
  return relative_score > -get_domain_reentry_score(candidate);
}

bool ViterbiPipeline::can_reach_threshold(const Candidate& candidate, double relative_score,
                                          double min_bits) const {
  return candidate.length_model.score_offset + relative_score >= min_bits ||
         can_have_multiple_domains(candidate, relative_score);
}

const FixedPointStage& ViterbiPipeline::get_fixed_point_stage(Stage stage) const {
  return (stage == Stage::viterbi_filter ? viterbi_filter_ : int32_stage_)
      .get_or_create(stage, odds_, range_, backend_, options_);
}

}  // namespace vitgen::profile
