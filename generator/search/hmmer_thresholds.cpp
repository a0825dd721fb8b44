#include "generator/search/hmmer_thresholds.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace vitgen {
namespace {

/// Overlapping envelopes can yield one alignment twice. Only the first of the best is kept.
void hide_duplicate_domains(HmmerHit& hit) {
  std::map<std::pair<std::size_t, std::size_t>, HmmerDomain*> best_by_range;
  for (HmmerDomain& domain : hit.domains) {
    const auto [found, is_new] =
        best_by_range.try_emplace({domain.domain.seq_from, domain.domain.seq_to}, &domain);
    if (is_new) continue;
    HmmerDomain* const hidden = domain.domain.bits > found->second->domain.bits
                                    ? std::exchange(found->second, &domain)
                                    : &domain;
    hidden->is_reported = hidden->is_included = false;
  }
}

}  // namespace

HmmerThresholds select_thresholds(const HmmerOptions& options, const Profile& profile,
                                  const std::string& path) {
  if (!options.cutoffs)
    return {options.reporting, options.domain_reporting, options.inclusion,
            options.domain_inclusion};
  const Cutoffs cutoffs = get_cutoffs(profile, *options.cutoffs, path);
  const HitThreshold sequence{.min_bits = cutoffs.sequence_bits};
  const HitThreshold domain{.min_bits = cutoffs.domain_bits};
  return {sequence, domain, sequence, domain};
}

void apply_thresholds(const HmmerOptions& options, const ProfileLibrary& library,
                      QueryResult& result) {
  const auto get_profile = [&](const HmmerHit& hit) -> const Profile& {
    return library.get_entries()[hit.summary.profile_index].header;
  };
  const auto get_thresholds = [&](const HmmerHit& hit) {
    return select_thresholds(options, get_profile(hit), library.get_path());
  };
  result.search_space = options.search_space.value_or(static_cast<double>(result.target_count));
  for (HmmerHit& hit : result.hits)
    hit.e_value = result.search_space * get_profile(hit).forward->compute_p_value(hit.summary.bits);
  std::erase_if(result.hits, [&](const HmmerHit& hit) {
    return !get_thresholds(hit).reporting.accepts_hit(hit.summary.bits, hit.e_value);
  });
  result.domain_search_space =
      options.domain_search_space.value_or(static_cast<double>(result.hits.size()));
  for (HmmerHit& hit : result.hits) {
    const HmmerThresholds thresholds = get_thresholds(hit);
    hit.is_included = thresholds.inclusion.accepts_hit(hit.summary.bits, hit.e_value);
    for (HmmerDomain& domain : hit.domains) {
      const double bits = domain.domain.bits;
      const double p_value = get_profile(hit).forward->compute_p_value(bits);
      domain.conditional_e_value = result.domain_search_space * p_value;
      domain.independent_e_value = result.search_space * p_value;
      domain.is_reported =
          thresholds.domain_reporting.accepts_hit(bits, domain.conditional_e_value);
      domain.is_included = hit.is_included && thresholds.domain_inclusion.accepts_hit(
                                                  bits, domain.conditional_e_value);
    }
    if (hit.summary.counts.overlap_count > 0) hide_duplicate_domains(hit);
  }
  // Log P-values keep their order where E-values underflow to 0.
  const bool sorts_by_bits = options.cutoffs || options.inclusion.min_bits;
  std::ranges::sort(result.hits, {}, [&](const HmmerHit& hit) {
    const ScoreDistribution& statistics = *get_profile(hit).forward;
    const double log_p_value =
        std::min(0.0, -statistics.lambda * (hit.summary.bits - statistics.mu));
    return std::tuple(sorts_by_bits ? -hit.summary.bits : log_p_value,
                      std::string_view(hit.target.name), hit.summary.target_index,
                      hit.summary.profile_index);
  });
}

}  // namespace vitgen
