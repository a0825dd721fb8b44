#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "generator/bench/peak_throughput.hpp"

namespace vitgen::bench {

/// Timings of one engine on one model and input.
struct Timing {
  /// Time from the model to the results with an empty compile cache, as in the paper's Table I.
  double cold_start_seconds = 0;
  /// Components of `cold_start_seconds`. Building GraphBLAS matrices counts as specialising.
  double planning_seconds = 0;
  double specialising_seconds = 0;
  double compiling_seconds = 0;
  /// The median time of repeated runs after preparation.
  double run_seconds = 0;
  bool float32 = false;
  /// Why the engine rejected the model, or empty. If it is not empty, all times are 0.
  std::string error_message{};
};

struct BenchmarkCase {
  /// Indices into Results::models and Results::inputs.
  std::size_t model_index = 0;
  std::size_t input_index = 0;
  std::size_t state_count = 0;
  std::size_t edge_count = 0;
  std::size_t sequence_count = 0;
  std::size_t step_count = 0;
  /// One element per element of Results::engines.
  std::vector<Timing> timings{};
};

struct Results {
  PeakThroughput peak_throughput;
  int thread_count = 1;
  std::vector<std::string> engines{};
  std::vector<std::string> models{};
  std::vector<std::string> inputs{};
  std::vector<BenchmarkCase> cases{};
};

/// Text tables of times summed over the models: the paper's Table I, with and without preparation.
std::string format_tables(const Results& results);

/// Every case as machine-readable JSON.
std::string format_json(const Results& results);

/// The paper's Figure 1: time against state count, one panel per input and one for preparation.
std::string format_svg(const Results& results);

}  // namespace vitgen::bench
