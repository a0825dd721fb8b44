#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "generator/bench/results.hpp"

namespace vitgen::bench {
namespace {

using Row = std::vector<std::string>;

/// Formats `seconds` as milliseconds in fixed notation, with at least three significant digits.
std::string format_milliseconds(double seconds) {
  const double value = seconds * 1e3;
  int decimal_count = 0;
  double bound = 100;
  while (value > 0 && value < bound) {
    bound /= 10;
    ++decimal_count;
  }
  return fmt::format("{:.{}f}", value, decimal_count);
}

/// The sum of `timing_field` over the models for one input, or "refused" if any was rejected.
std::string format_total(const Results& results, std::size_t input_index, std::size_t engine_index,
                         double Timing::* timing_field) {
  double sum = 0;
  for (const BenchmarkCase& benchmark_case : results.cases) {
    if (benchmark_case.input_index != input_index) continue;
    if (!benchmark_case.timings[engine_index].error_message.empty()) return "refused";
    sum += benchmark_case.timings[engine_index].*timing_field;
  }
  return format_milliseconds(sum);
}

std::string align_columns(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string format_table(const Results& results, std::string_view title,
                         double Timing::* timing_field) {
  std::vector<Row> rows{{"input"}};
  rows[0].insert(rows[0].end(), results.engines.begin(), results.engines.end());
  for (std::size_t input_index = 0; input_index < results.inputs.size(); ++input_index) {
    Row& row = rows.emplace_back(Row{results.inputs[input_index]});
    for (std::size_t engine_index = 0; engine_index < results.engines.size(); ++engine_index) {
      row.push_back(format_total(results, input_index, engine_index, timing_field));
    }
  }
  return fmt::format("\n{}, ms\n{}", title, align_columns(rows));
}

std::string format_rejections(const Results& results) {
  std::string text;
  for (std::size_t engine_index = 0; engine_index < results.engines.size(); ++engine_index) {
    const auto is_rejected = [&](const BenchmarkCase& benchmark_case) {
      return !benchmark_case.timings[engine_index].error_message.empty();
    };
    const auto first_rejected = std::ranges::find_if(results.cases, is_rejected);
    if (first_rejected == results.cases.end()) continue;
    text += fmt::format("\n{} refused {} of {} cases. {}: {}\n", results.engines[engine_index],
                        std::ranges::count_if(results.cases, is_rejected), results.cases.size(),
                        results.models[first_rejected->model_index],
                        first_rejected->timings[engine_index].error_message);
  }
  return text;
}

}  // namespace

std::string format_tables(const Results& results) {
  return fmt::format(
             "Models: {}, whose times are summed. Threads: {}.\n"
             "One core's limit: {:.1f} G add-and-min pairs a second ({}, {}).\n",
             results.models.size(), results.thread_count,
             results.peak_throughput.pairs_per_second / 1e9, get_name(results.peak_throughput.isa),
             results.peak_throughput.arithmetic) +
         format_table(results, "Preparing and running, from an empty cache",
                      &Timing::cold_start_seconds) +
         format_table(results, "Running", &Timing::run_seconds) +
         format_table(results, "Planning", &Timing::planning_seconds) +
         format_table(results, "Specialising", &Timing::specialising_seconds) +
         format_table(results, "Compiling", &Timing::compiling_seconds) +
         format_rejections(results);
}

}  // namespace vitgen::bench
