#include "generator/bench/profiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "generator/engines/profile_engine.hpp"
#include "generator/formats/target_reader.hpp"

namespace vitgen::bench {
namespace {

class SearchJob final : public BenchmarkJob {
 public:
  SearchJob(std::span<const Profile> profiles, std::span<const Residues> targets,
            bool needs_domains)
      : profiles_(profiles), targets_(targets), needs_domains_(needs_domains) {}

  void create_engine(const EngineOptions& options) override {
    for (const Profile& profile : profiles_) {
      searchers_.push_back(create_searcher(profile, Scoring::viterbi, options));
    }
  }

  void run_batch() override {
    bit_scores_.clear();
    for (const Searcher& searcher : searchers_) {
      std::ranges::copy(searcher.score(targets_), std::back_inserter(bit_scores_));
      if (!needs_domains_) continue;
      for (const Residues target : targets_) std::ignore = searcher.domains(target);
    }
  }

  std::vector<double> finish_runs() override {
    searchers_.clear();
    return std::exchange(bit_scores_, {});
  }

  void compare_scores(const EngineScores& first, const EngineScores& second) const override {
    for (std::size_t i = 0; i < first.log_probs.size(); ++i) {
      const double a = first.log_probs[i];
      const double b = second.log_probs[i];
      // The tolerance is twice the documented error bound, because both scores may have that error.
      if (a == b || std::abs(a - b) < 0.002 + 4e-6 * std::min(std::abs(a), std::abs(b))) continue;
      throw Error(
          fmt::format("the engines disagree on sequence {}: {} gives {} bits, and {} gives {}",
                      i % targets_.size(), first.engine, a, second.engine, b));
    }
  }

 private:
  std::span<const Profile> profiles_;
  std::span<const Residues> targets_;
  bool needs_domains_;
  std::vector<Searcher> searchers_;
  std::vector<double> bit_scores_;
};

}  // namespace

BenchmarkCase measure_profiles(std::span<const Profile> profiles, const std::string& input_path,
                               std::span<const EngineConfiguration> configurations,
                               const MeasurementOptions& measurement_options) {
  std::vector<TargetBatch> batches;
  std::vector<Residues> targets;
  for (TargetReader reader({input_path}, profiles.front().molecule); !reader.is_at_end();) {
    std::ranges::copy(batches.emplace_back(reader.read_batch(1 << 24)).targets,
                      std::back_inserter(targets));
  }
  BenchmarkCase result{.sequence_count = targets.size()};
  for (const Residues target : targets) result.step_count += target.size();
  require_nonempty_input(input_path, result.step_count);
  // A node has three states, and seven transitions in addition to its entry and exit.
  for (const Profile& profile : profiles) result.state_count += 3 * profile.get_node_count();
  result.edge_count = 3 * result.state_count;
  SearchJob job(profiles, targets, measurement_options.needs_paths);
  result.timings = measure_engines(job, configurations, measurement_options);
  return result;
}

}  // namespace vitgen::bench
