#include <nlohmann/json.hpp>

#include "generator/bench/results.hpp"

namespace vitgen::bench {
namespace {

using Json = nlohmann::ordered_json;

Json convert_to_json(const Timing& timing) {
  if (!timing.error_message.empty()) return {{"refused", timing.error_message}};
  return {{"cold", timing.cold_start_seconds},
          {"planning", timing.planning_seconds},
          {"specialising", timing.specialising_seconds},
          {"compiling", timing.compiling_seconds},
          {"run", timing.run_seconds},
          {"float32", timing.float32}};
}

Json convert_to_json(const BenchmarkCase& benchmark_case, const Results& results) {
  Json timings;
  for (std::size_t i = 0; i < results.engines.size(); ++i) {
    timings[results.engines[i]] = convert_to_json(benchmark_case.timings[i]);
  }
  return {{"model", results.models[benchmark_case.model_index]},
          {"input", results.inputs[benchmark_case.input_index]},
          {"states", benchmark_case.state_count},
          {"edges", benchmark_case.edge_count},
          {"sequences", benchmark_case.sequence_count},
          {"steps", benchmark_case.step_count},
          {"engines", timings}};
}

}  // namespace

std::string format_json(const Results& results) {
  Json json{{"isa", get_name(results.peak_throughput.isa)},
            {"threads", results.thread_count},
            {"limit", results.peak_throughput.pairs_per_second},
            {"limit_arithmetic", results.peak_throughput.arithmetic},
            {"cases", Json::array()}};
  for (const BenchmarkCase& benchmark_case : results.cases)
    json["cases"].push_back(convert_to_json(benchmark_case, results));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace vitgen::bench
