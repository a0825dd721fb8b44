#pragma once

#include <span>
#include <vector>

#include "runtime/profile/log_odds.hpp"

namespace vitgen::profile {

/// Returns the domains of the best alignment. `improvements` comes from Float64Stage::score_regions
/// with the same `loop_score` and `domain_reentry_score`. Ties are broken by the earliest end, and
/// then by the latest start.
std::vector<Domain> trace_domains(const LogOdds& odds, Residues residues, double loop_score,
                                  double domain_reentry_score,
                                  std::span<const ScoreImprovement> improvements,
                                  const Options& options);

}  // namespace vitgen::profile
