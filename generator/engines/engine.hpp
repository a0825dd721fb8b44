#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "generator/cache/fingerprint.hpp"
#include "generator/cache/stopwatch.hpp"
#include "generator/ir/weighted_model.hpp"
#include "generator/model/model.hpp"
#include "vitgen/decoder.hpp"

namespace vitgen {

enum class Engine : std::uint8_t { automatic, generated, generic, graphblas, cuda, reference };

/// Time spent creating kernels. Kernels are created on first use, so the values grow during a run.
struct CompileTimings {
  std::atomic<double> planning_seconds{0};
  std::atomic<double> specialization_seconds{0};
  std::atomic<double> compilation_seconds{0};
};

/// Returns `function()` and adds its run time to `timings->*timer`, unless `timings` is null.
template <class Function>
auto measure_time(CompileTimings* timings, std::atomic<double> CompileTimings::* timer,
                  const Function& function) {
  const Stopwatch stopwatch;
  auto result = function();
  if (timings != nullptr) timings->*timer += stopwatch.get_elapsed_seconds();
  return result;
}

struct EngineOptions {
  Engine engine = Engine::automatic;
  /// The specialization level; by default, the fastest one.
  std::optional<int> level{};
  /// Runs every step in float64.
  bool use_float64 = false;
  /// Runs GraphBLAS in float32, as the paper does. It violates the error bound: benchmarks only.
  bool use_float32 = false;
  /// Forces one kernel; by default, each batch uses the fastest one.
  std::optional<KernelKind> kernel{};
  /// The job's approximate step count, or 0 if unknown. `auto` uses it to decide when to compile.
  double expected_step_count = 0;
  Options runtime{};
  /// If set, accumulates the time spent creating kernels.
  std::shared_ptr<CompileTimings> timings{};
};

/// The parts of a model that the engines `auto`, `generated` and `generic` need.
struct PreparedModel {
  std::vector<std::string> states;
  /// Empty if the labels equal the state names.
  std::vector<std::string> labels;
  std::vector<std::string> alphabet;
  std::vector<std::string> features;
  WeightedModel costs;
  /// If set, the model's plans are cached under this key.
  std::optional<Fingerprint> cache_key{};
};

PreparedModel prepare_model(const Model& model, bool use_float64);

/// Throws Error if `options.engine` is unavailable or `options.level` exceeds the memory limit.
Decoder make_decoder(const Model& model, const EngineOptions& options = {});
Decoder make_decoder(PreparedModel model, const EngineOptions& options);

}  // namespace vitgen
