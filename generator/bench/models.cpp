#include "generator/bench/models.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "generator/bench/loaded_input.hpp"

namespace vitgen::bench {
namespace {

/// Decodes one batch into output buffers that every engine reuses.
class DecodeJob final : public BenchmarkJob {
 public:
  DecodeJob(const Model& model, std::span<const Sequence> batch, bool needs_paths)
      : model_(model), batch_(batch), results_(batch.size()) {
    if (!needs_paths) return;
    for (const Sequence& sequence : batch) {
      path_pointers_.push_back(paths_.emplace_back(sequence.length).data());
    }
  }

  void create_engine(const EngineOptions& options) override {
    decoder_ = make_decoder(model_, options);
  }
  void run_batch() override {
    decoder_->run(batch_, {.results = results_, .paths = path_pointers_});
  }

  std::vector<double> finish_runs() override {
    decoder_.reset();
    std::vector<double> values(results_.size());
    std::ranges::transform(results_, values.begin(), &Result::log_prob);
    return values;
  }

  void compare_scores(const EngineScores& first, const EngineScores& second) const override {
    require_matching_scores(first, second, batch_);
  }

 private:
  const Model& model_;
  std::optional<Decoder> decoder_;
  std::span<const Sequence> batch_;
  std::vector<Result> results_;
  std::vector<std::vector<State>> paths_;
  std::vector<State*> path_pointers_;
};

}  // namespace

BenchmarkCase measure_model(const Model& model, const std::string& input_path,
                            std::span<const EngineConfiguration> configurations,
                            const MeasurementOptions& measurement_options) {
  const LoadedInput input(input_path, model);
  require_nonempty_input(input_path, input.get_step_count());
  DecodeJob job(model, input.get_batch(), measurement_options.needs_paths);
  return {.state_count = model.states.size(),
          .edge_count = model.edges.size(),
          .sequence_count = input.get_batch().size(),
          .step_count = input.get_step_count(),
          .timings = measure_engines(job, configurations, measurement_options)};
}

void require_matching_scores(const EngineScores& first, const EngineScores& second,
                             std::span<const Sequence> batch) {
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const double a = first.log_probs[index];
    const double b = second.log_probs[index];
    const auto length = static_cast<double>(batch[index].length);
    // When costs of opposite signs cancel, the score underestimates the sum of their magnitudes, so
    // the sequence length is used as a lower bound.
    const double magnitude = std::max(std::min(std::abs(a), std::abs(b)), length);
    const double epsilon =
        first.float32 || second.float32 ? std::numeric_limits<float>::epsilon() : 0;
    if (a == b || std::abs(a - b) < (4e-6 + epsilon * length) * magnitude + 2e-4) continue;
    throw Error(fmt::format("the engines disagree on sequence {}: {} gives {}, and {} gives {}",
                            index, first.engine, a, second.engine, b));
  }
}

}  // namespace vitgen::bench
