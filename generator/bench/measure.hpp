#pragma once

#include <span>
#include <string>
#include <vector>

#include "generator/bench/results.hpp"
#include "generator/engines/engine.hpp"

namespace vitgen::bench {

/// One column of the results: an engine with its settings.
struct EngineConfiguration {
  std::string name;
  /// Every variant is timed, and the fastest is reported.
  std::vector<EngineOptions> variants;
};

struct MeasurementOptions {
  /// Whether to compute paths in addition to scores.
  bool needs_paths = false;
  /// Runs are repeated until their total time reaches this value. At least one run is timed.
  double min_seconds = 0.1;
};

/// One engine's scores for a batch.
struct EngineScores {
  std::string engine;
  std::vector<double> log_probs{};
  bool float32 = false;
};

/// A workload that is run on each engine in turn.
class BenchmarkJob {
 public:
  virtual ~BenchmarkJob() = default;

  /// Creates the engine that `run_batch` uses. Throws Error if the engine rejects the model.
  virtual void create_engine(const EngineOptions& options) = 0;
  virtual void run_batch() = 0;
  /// Destroys the engine and returns the scores of its last run.
  virtual std::vector<double> finish_runs() = 0;
  /// Throws Error if `first` and `second` differ by more than the tolerance.
  virtual void compare_scores(const EngineScores& first, const EngineScores& second) const = 0;
};

/// Times `job` in each configuration and checks that the scores agree. Not thread-safe: it sets the
/// VITGEN_CACHE environment variable to temporary directories, so no other thread may be running.
std::vector<Timing> measure_engines(BenchmarkJob& job,
                                    std::span<const EngineConfiguration> configurations,
                                    const MeasurementOptions& measurement_options);

/// Throws Error if `step_count` is 0.
void require_nonempty_input(const std::string& input_path, std::size_t step_count);

}  // namespace vitgen::bench
