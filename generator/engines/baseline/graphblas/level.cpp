#include "generator/engines/baseline/graphblas/level.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "vitgen/error.hpp"

namespace vitgen::graphblas {
namespace {

/// With two or more symbols, this level needs at least 2^64 matrices.
constexpr int kMaxLevel = 64;
constexpr std::uint32_t kSampledRows = 64;
constexpr double kIndexBytes = 8;
constexpr double kHeaderBytes = 256;

/// Returns the number of states with a path of `step_count` edges to `target`, which is the number
/// of entries in that row of a product of `step_count` matrices.
std::size_t count_sources(const WeightedModel& model, State target, int step_count) {
  std::vector<State> frontier{target};
  for (int step = 0; step < step_count && frontier.size() < model.state_count; ++step) {
    std::vector<bool> is_visited(model.state_count);
    std::vector<State> sources;
    for (const State state : frontier) {
      for (auto edge_index = model.edge_offsets[state]; edge_index < model.edge_offsets[state + 1];
           ++edge_index) {
        const State source = model.edge_source[edge_index];
        if (!is_visited[source]) sources.push_back(source);
        is_visited[source] = true;
      }
    }
    frontier = std::move(sources);
  }
  return frontier.size();
}

/// Estimates the mean number of entries in a product of `level` matrices from a sample of its rows.
double estimate_entry_count(const WeightedModel& model, int level) {
  const std::uint32_t row_count = std::min(model.state_count, kSampledRows);
  double sampled_entry_count = 0;
  for (std::uint64_t row = 0; row < row_count; ++row) {
    const auto target = static_cast<State>(row * model.state_count / row_count);
    sampled_entry_count +=
        static_cast<double>(count_sources(model, target, std::min(level, kMaxLevel)));
  }
  // The sample can miss states of high in-degree, so the edge count is a lower bound. A row is
  // empty if its state cannot emit the last symbol, so scale by the emission density.
  const double entry_count =
      std::max(sampled_entry_count * model.state_count / row_count, 1.0 * model.edge_cost.size());
  return entry_count * model.emission_offsets[model.symbol_count] / model.symbol_count /
         model.state_count;
}

double estimate_matrix_bytes(const WeightedModel& model, int level, bool use_float32) {
  const double value_bytes = use_float32 ? sizeof(float) : sizeof(double);
  const double state_count = model.state_count;
  const auto estimate_product_bytes = [&](int factor_count) {
    const double sparse_bytes =
        estimate_entry_count(model, factor_count) * (value_bytes + kIndexBytes) +
        state_count * kIndexBytes;
    const double bitmap_bytes = state_count * state_count * (value_bytes + 1);
    return kHeaderBytes + std::min(sparse_bytes, bitmap_bytes);
  };
  const double product_bytes =
      level > 1 ? std::pow(model.symbol_count, level) * estimate_product_bytes(level) : 0;
  return model.code_count * estimate_product_bytes(1) + product_bytes;
}

}  // namespace

int choose_level(const WeightedModel& model, const GraphblasOptions& options,
                 std::size_t memory_limit_bytes) {
  const int level = options.level.value_or(1);
  if (model.code_count == 0 || level == 0) return 0;
  const double required_bytes = estimate_matrix_bytes(model, level, options.use_float32);
  if (required_bytes > static_cast<double>(memory_limit_bytes)) {
    if (!options.level) return 0;
    throw Error(fmt::format(
        "level {} needs about {:.3g} GB for {}^{} matrices, and the limit is {:.3g} GB; choose a "
        "lower level or raise --memory",
        level, required_bytes / 1e9, model.symbol_count, level,
        static_cast<double>(memory_limit_bytes) / 1e9));
  }
  if (level < 0 || level > kMaxLevel) {
    throw Error(fmt::format("level {} is out of range; expected 0 to {}", level, kMaxLevel));
  }
  return level;
}

}  // namespace vitgen::graphblas
