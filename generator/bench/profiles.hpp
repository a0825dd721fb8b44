#pragma once

#include <span>
#include <string>

#include "generator/bench/measure.hpp"
#include "vitgen/profile.hpp"

namespace vitgen::bench {

/// Times the exact Viterbi scoring of every profile-target pair on the plus strand. With
/// MeasurementOptions::needs_paths, domains are computed too.
BenchmarkCase measure_profiles(std::span<const Profile> profiles, const std::string& input_path,
                               std::span<const EngineConfiguration> configurations,
                               const MeasurementOptions& measurement_options);

}  // namespace vitgen::bench
