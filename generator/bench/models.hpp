#pragma once

#include <span>
#include <string>

#include "generator/bench/measure.hpp"

namespace vitgen::bench {

/// Times the decoding of all the sequences of a file as one batch.
BenchmarkCase measure_model(const Model& model, const std::string& input_path,
                            std::span<const EngineConfiguration> configurations,
                            const MeasurementOptions& measurement_options);

/// Throws Error, naming both engines and the sequence, if two scores differ by more than the sum of
/// their documented error bounds, plus the rounding error of a float32 engine.
void require_matching_scores(const EngineScores& first, const EngineScores& second,
                             std::span<const Sequence> batch);

}  // namespace vitgen::bench
