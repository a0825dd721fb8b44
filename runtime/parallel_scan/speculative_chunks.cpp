// Speculative chunk-parallel decoding by rank convergence (Maleki, Musuvathi and Mytkowicz, PPoPP
// 2014). A short warm-up run from a row of zeros up to a chunk boundary predicts the row there, and
// a short run past the boundary predicts the path's state there. Each prediction is verified
// against the adjacent chunk, and mispredicted chunks are rerun, so speculation affects only the
// run time.
#include "runtime/parallel_scan/speculative_chunks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kMinWarmupLength = 16;
/// The preferred warm-up length is this multiple of the length at which most boundaries converge.
/// Chunks shorter than kMinChunkToWarmupRatio such lengths are merged in pairs.
constexpr std::size_t kWarmupSafetyFactor = 3;
constexpr std::size_t kMinChunkToWarmupRatio = 16;
constexpr std::size_t kMinLaneGroupCount = 8;
/// The number of rounds that rerun mispredicted chunks in parallel. Those that remain are adjacent,
/// and are rerun sequentially.
constexpr int kParallelFixUpRoundCount = 2;
/// The fraction of the sequential run time that the convergence probe may use.
constexpr double kMaxProbeTimeFraction = 0.08;

class SpeculativeChunkRun {
 public:
  SpeculativeChunkRun(const Runner& runner, Task& task, std::vector<Task> chunks,
                      Precision precision)
      : runner_(runner),
        graph_(runner.get_graph()),
        task_(task),
        chunks_(std::move(chunks)),
        precision_(precision) {}

  bool run_task() {
    const std::size_t typical_warmup_length = estimate_warmup_length();
    if (typical_warmup_length == 0) return false;
    if (kMinChunkToWarmupRatio * kWarmupSafetyFactor * typical_warmup_length > get_chunk_length() &&
        can_merge_chunk_pairs())
      merge_chunk_pairs();
    // One misprediction costs a single-threaded run of a lane group, so a long warm-up is cheaper.
    const std::size_t warmup_length =
        std::max({typical_warmup_length,
                  std::min(kWarmupSafetyFactor * typical_warmup_length,
                           get_chunk_length() / kMinChunkToWarmupRatio),
                  get_chunk_length() / 64});
    std::vector<std::size_t> chunk_indices;
    for (std::size_t index = 1; index < chunks_.size(); ++index) chunk_indices.push_back(index);
    initial_rows_ = run_warmup(chunk_indices, warmup_length);
    initial_rows_.emplace(initial_rows_.begin(), task_.initial_row,
                          task_.initial_row + graph_.state_count);
    final_rows_ = initial_rows_;
    offsets_.resize(chunks_.size());
    final_states_.assign(chunks_.size(), kNoState);
    final_states_.back() = task_.final_state;
    if (task_.path != nullptr) predict_final_states(warmup_length);
    chunk_indices.insert(chunk_indices.begin(), 0);
    run_chunks(chunk_indices);

    if (const std::size_t failed_index = fix_up_initial_rows(); failed_index < chunks_.size()) {
      // Every cost after that chunk is saturated or infinite, so no later cost can be exact.
      if (task_.final_row != nullptr)
        std::fill_n(task_.final_row, graph_.state_count, get_failure_cost());
      task_.cost = get_failure_cost();
      return true;
    }
    if (task_.path != nullptr && !is_saturated_or_infinite(chunks_.back().cost, graph_, precision_))
      fix_up_final_states();
    store_results();
    return true;
  }

 private:
  [[nodiscard]] std::size_t get_chunk_length() const { return chunks_.front().length; }

  [[nodiscard]] double get_failure_cost() const {
    return precision_ == Precision::fixed32 ? 1 / graph_.scale : kInfinity;
  }

  /// Returns the normalized row before each chunk in `indices`, predicted by running the preceding
  /// `warmup_length` steps from a row of zeros.
  [[nodiscard]] std::vector<Row> run_warmup(const std::vector<std::size_t>& indices,
                                            std::size_t warmup_length) const {
    const Row zero_row(graph_.state_count, 0);
    std::vector<Row> rows(indices.size(), zero_row);
    std::vector<Task> tasks;
    tasks.reserve(indices.size());
    for (const std::size_t index : indices) {
      tasks.push_back(
          {.observations = chunks_[index].observations - warmup_length * graph_.get_step_bytes(),
           .length = warmup_length,
           .initial_row = zero_row.data(),
           .final_row = rows[tasks.size()].data()});
    }
    runner_.run_tasks(tasks, precision_);
    for (Row& row : rows) {
      normalize_row(row, graph_, precision_);
      if (precision_ == Precision::float64) continue;
      // The value of a saturated cost depends on when the run renormalized. It is a lower bound,
      // so any smaller odd value is also valid.
      const double half_saturation_cost = ((kFixed32SaturationCost / 2) | 1U) / graph_.scale;
      for (double& cost : row)
        cost = is_saturated(cost, graph_.scale) ? std::min(cost, half_saturation_cost) : cost;
    }
    return rows;
  }

  /// Whether `speculated_row` can replace `reference_row` as an initial row. `cost`, the bits
  /// accumulated to reach `reference_row`, scales the float64 tolerance.
  [[nodiscard]] bool has_converged(const Row& speculated_row, const Row& reference_row,
                                   double cost) const {
    return std::equal(speculated_row.begin(), speculated_row.end(), reference_row.begin(),
                      [&](double a, double b) {
                        if (a == b) return true;
                        if (precision_ == Precision::fixed32)
                          return a < b && is_saturated(a, graph_.scale);
                        return std::abs(a - b) <= 1e-10 * (cost + std::min(a, b));
                      });
  }

  /// Doubles the warm-up length until doubling changes the predicted row at few of the sampled
  /// boundaries. Returns that length, or 0 if the rows do not converge.
  [[nodiscard]] std::size_t estimate_warmup_length() const {
    const RunnerCharacteristics characteristics = runner_.get_characteristics(precision_);
    const std::size_t sample_count =
        std::min(chunks_.size() - 1, std::max<std::size_t>(characteristics.lane_count, 4));
    std::vector<std::size_t> sample_indices(sample_count);
    for (std::size_t i = 0; i < sample_count; ++i)
      sample_indices[i] = 1 + i * (chunks_.size() - 1) / sample_count;
    const double step_cycles =
        characteristics.throughput_cycles *
        static_cast<double>(std::max(sample_count, characteristics.lane_count));
    const double max_warmup_length = kMaxProbeTimeFraction * characteristics.latency_cycles *
                                     static_cast<double>(task_.length) / (2 * step_cycles);

    std::vector<Row> short_warmup_rows = run_warmup(sample_indices, kMinWarmupLength);
    for (std::size_t warmup_length = 2 * kMinWarmupLength;; warmup_length *= 2) {
      std::vector<Row> long_warmup_rows = run_warmup(sample_indices, warmup_length);
      std::size_t converged_count = 0;
      for (std::size_t i = 0; i < sample_count; ++i) {
        converged_count += has_converged(short_warmup_rows[i], long_warmup_rows[i],
                                         static_cast<double>(warmup_length))
                               ? 1
                               : 0;
      }
      if (4 * converged_count >= 3 * sample_count) return warmup_length;
      if (4 * warmup_length > get_chunk_length() ||
          2.0 * static_cast<double>(warmup_length) > max_warmup_length) {
        return 4 * converged_count >= sample_count ? warmup_length : 0;
      }
      short_warmup_rows = std::move(long_warmup_rows);
    }
  }

  /// Whether merging leaves full lane groups for several threads.
  [[nodiscard]] bool can_merge_chunk_pairs() const {
    return (chunks_.size() + 1) / 2 %
               (kMinLaneGroupCount * runner_.get_characteristics(precision_).lane_count) ==
           0;
  }

  /// The last quarter of the chunks is not merged, which balances the threads' finishing times.
  void merge_chunk_pairs() {
    const std::size_t pair_count = (chunks_.size() + 1) / 8 * 3;
    for (std::size_t index = 0; index < pair_count; ++index) {
      chunks_[index] = chunks_[2 * index];
      chunks_[index].length += chunks_[2 * index + 1].length;
    }
    const auto merged_end = chunks_.begin() + static_cast<std::ptrdiff_t>(pair_count);
    chunks_.erase(merged_end, merged_end + static_cast<std::ptrdiff_t>(pair_count));
  }

  void predict_final_states(std::size_t warmup_length) {
    std::vector<Task> tasks(chunks_.begin() + 1, chunks_.end());
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      tasks[index].length = std::min(tasks[index].length, warmup_length);
      tasks[index].initial_row = initial_rows_[index + 1].data();
    }
    runner_.run_tasks(tasks, precision_);
    for (std::size_t index = 0; index < tasks.size(); ++index)
      final_states_[index] = get_initial_state(tasks[index]);
  }

  /// Returns `task.initial_state`, or 0 (any valid state suffices) if the task found no path.
  [[nodiscard]] State get_initial_state(const Task& task) const {
    return task.initial_state < graph_.state_count ? task.initial_state : 0;
  }

  void run_chunks(const std::vector<std::size_t>& indices) {
    std::vector<Task> tasks;
    for (const std::size_t index : indices) {
      Task& task = tasks.emplace_back(chunks_[index]);
      task.initial_row = initial_rows_[index].data();
      task.final_row = final_rows_[index].data();
      task.final_state = final_states_[index];
    }
    runner_.run_tasks(tasks, precision_);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      chunks_[indices[i]] = tasks[i];
      offsets_[indices[i]] = normalize_row(final_rows_[indices[i]], graph_, precision_);
    }
  }

  [[nodiscard]] bool has_no_exact_cost(std::size_t index) const {
    return std::all_of(final_rows_[index].begin(), final_rows_[index].end(), [this](double cost) {
      return is_saturated_or_infinite(cost, graph_, precision_);
    });
  }

  /// Replaces the initial row of chunk `index` with the final row of the preceding chunk if they
  /// differ. Returns whether it was replaced.
  bool correct_initial_row(std::size_t index) {
    const double cost =
        std::min(std::abs(offsets_[index - 1]), 100.0 * static_cast<double>(get_chunk_length()));
    if (has_no_exact_cost(index - 1) ||
        has_converged(initial_rows_[index], final_rows_[index - 1], cost))
      return false;
    initial_rows_[index] = final_rows_[index - 1];
    return true;
  }

  bool correct_final_state(std::size_t index) {
    const State initial_state = get_initial_state(chunks_[index + 1]);
    return std::exchange(final_states_[index], initial_state) != initial_state;
  }

  template <class Correct>
  void rerun_mispredicted_chunks(std::size_t begin_index, std::size_t end_index,
                                 Correct correct_chunk) {
    for (int round = 0; round < kParallelFixUpRoundCount; ++round) {
      std::vector<std::size_t> mispredicted_indices;
      for (std::size_t index = begin_index; index < end_index; ++index) {
        if (correct_chunk(index)) mispredicted_indices.push_back(index);
      }
      if (mispredicted_indices.empty()) return;
      run_chunks(mispredicted_indices);
    }
  }

  /// Returns the index of the first chunk whose final row has no exact cost, or the chunk count.
  std::size_t fix_up_initial_rows() {
    rerun_mispredicted_chunks(1, chunks_.size(),
                              [this](std::size_t index) { return correct_initial_row(index); });
    for (std::size_t index = 0; index < chunks_.size(); ++index) {
      if (index > 0 && correct_initial_row(index)) run_chunks({index});
      if (has_no_exact_cost(index)) return index;
    }
    return chunks_.size();
  }

  void fix_up_final_states() {
    rerun_mispredicted_chunks(0, chunks_.size() - 1,
                              [this](std::size_t index) { return correct_final_state(index); });
    for (std::size_t index = chunks_.size() - 1; index-- > 0;) {
      if (correct_final_state(index)) run_chunks({index});
    }
  }

  void store_results() {
    double preceding_cost = 0;
    for (std::size_t index = 0; index + 1 < chunks_.size(); ++index)
      preceding_cost += offsets_[index];
    task_.final_state = chunks_.back().final_state;
    task_.cost = preceding_cost + chunks_.back().cost;
    task_.initial_state = chunks_.front().initial_state;
    for (State state = 0; task_.final_row != nullptr && state < graph_.state_count; ++state) {
      task_.final_row[state] = preceding_cost + offsets_.back() + final_rows_.back()[state];
    }
  }

  const Runner& runner_;
  const Graph& graph_;
  Task& task_;
  std::vector<Task> chunks_;
  Precision precision_;
  /// Per chunk: the normalized initial and final rows, the offset subtracted from the final row,
  /// and the final state.
  std::vector<Row> initial_rows_;
  std::vector<Row> final_rows_;
  std::vector<double> offsets_;
  std::vector<State> final_states_;
};

}  // namespace

bool run_speculative_chunks(const Runner& runner, Task& task, std::vector<Task> chunks,
                            Precision precision) {
  VITGEN_ASSERT(task.initial_row != nullptr);
  return chunks.size() > 1 &&
         SpeculativeChunkRun(runner, task, std::move(chunks), precision).run_task();
}

}  // namespace vitgen
