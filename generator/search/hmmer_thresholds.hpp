#pragma once

#include <string>

#include "generator/search/hmmer_search.hpp"

namespace vitgen {

struct HmmerThresholds {
  HitThreshold reporting;
  HitThreshold domain_reporting;
  HitThreshold inclusion;
  HitThreshold domain_inclusion;
};

/// Throws Error, naming `path`, if `options` selects cutoffs that `profile` lacks.
HmmerThresholds select_thresholds(const HmmerOptions& options, const Profile& profile,
                                  const std::string& path);

/// Sets the search spaces, the E-values and the flags of `result`, removes the hits that are not
/// reported, and sorts the rest.
void apply_thresholds(const HmmerOptions& options, const ProfileLibrary& library,
                      QueryResult& result);

}  // namespace vitgen
