#include "generator/bench/measure.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "generator/bench/temporary_directory.hpp"
#include "generator/cache/stopwatch.hpp"

namespace vitgen::bench {
namespace {

/// Short runs are grouped into samples of at least this duration, to amortize the clock overhead.
constexpr double kMinSampleSeconds = 1e-4;

/// Points the compile cache at a new, empty directory for the lifetime of this object.
class ScopedEmptyCache {
 public:
  ScopedEmptyCache() {
    if (const char* value = std::getenv(kCacheVariable)) previous_value_ = value;
    setenv(kCacheVariable, directory_.get_path().c_str(), 1);
  }
  ScopedEmptyCache(const ScopedEmptyCache&) = delete;
  ScopedEmptyCache& operator=(const ScopedEmptyCache&) = delete;
  ScopedEmptyCache(ScopedEmptyCache&&) = delete;
  ScopedEmptyCache& operator=(ScopedEmptyCache&&) = delete;
  ~ScopedEmptyCache() {
    previous_value_ ? setenv(kCacheVariable, previous_value_->c_str(), 1)
                    : unsetenv(kCacheVariable);
  }

 private:
  static constexpr const char* kCacheVariable = "VITGEN_CACHE";
  TemporaryDirectory directory_;
  std::optional<std::string> previous_value_;
};

double measure_mean_run_time(BenchmarkJob& job, int run_count = 1) {
  return measure_seconds([&] {
           for (int run_index = 0; run_index < run_count; ++run_index) job.run_batch();
         }) /
         run_count;
}

double measure_median_run_time(BenchmarkJob& job, double first_run_seconds, double min_seconds) {
  const int run_count =
      static_cast<int>(std::ceil(kMinSampleSeconds / std::max(first_run_seconds, 1e-7)));
  std::vector<double> samples{first_run_seconds};
  double elapsed_seconds = first_run_seconds;
  while (elapsed_seconds < min_seconds) {
    samples.push_back(measure_mean_run_time(job, run_count));
    elapsed_seconds += samples.back() * run_count;
  }
  std::ranges::sort(samples);
  return samples[(samples.size() - 1) / 2];
}

Timing measure_engine(EngineOptions options, BenchmarkJob& job, double min_seconds,
                      EngineScores& scores) {
  const ScopedEmptyCache cache;
  const auto compile_timings = options.timings = std::make_shared<CompileTimings>();
  double creation_seconds = 0;
  try {
    creation_seconds = measure_seconds([&] { job.create_engine(options); });
  } catch (const Error& error) {
    return {.error_message = error.what()};
  }
  const double first_run_seconds = measure_mean_run_time(job);
  // These engines prepare at construction. The others prepare their kernels during the first run.
  const bool is_eager = options.engine == Engine::graphblas || options.engine == Engine::reference;
  const double run_seconds = measure_median_run_time(
      job, is_eager ? first_run_seconds : measure_mean_run_time(job), min_seconds);
  scores.log_probs = job.finish_runs();
  return {.cold_start_seconds = creation_seconds + first_run_seconds,
          .planning_seconds = compile_timings->planning_seconds,
          .specialising_seconds =
              is_eager ? creation_seconds : compile_timings->specialization_seconds.load(),
          .compiling_seconds = compile_timings->compilation_seconds,
          .run_seconds = run_seconds,
          .float32 = options.use_float32};
}

}  // namespace

void require_nonempty_input(const std::string& input_path, std::size_t step_count) {
  if (step_count > 0) return;
  throw Error(input_path + ": the input has 0 steps; expected at least one non-empty sequence");
}

std::vector<Timing> measure_engines(BenchmarkJob& job,
                                    std::span<const EngineConfiguration> configurations,
                                    const MeasurementOptions& measurement_options) {
  std::optional<EngineScores> reference_scores;
  std::vector<Timing> timings;
  for (const EngineConfiguration& configuration : configurations) {
    std::vector<Timing> variants;
    for (const EngineOptions& options : configuration.variants) {
      EngineScores scores{configuration.name, {}, options.use_float32};
      variants.push_back(measure_engine(options, job, measurement_options.min_seconds, scores));
      if (!variants.back().error_message.empty()) continue;
      if (reference_scores) job.compare_scores(*reference_scores, scores);
      if (!reference_scores || reference_scores->float32) reference_scores = std::move(scores);
    }
    timings.push_back(std::ranges::min(variants, {}, [](const Timing& timing) {
      return std::pair(!timing.error_message.empty(), timing.run_seconds);
    }));
  }
  return timings;
}

}  // namespace vitgen::bench
