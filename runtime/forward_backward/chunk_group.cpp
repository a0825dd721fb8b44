// A block covers the transitions from one step to a later one. It starts from a normalized row s or
// beta, which the emissions turn into the kernel's input, and it ends with the kernel's last sums.
// Both directions use the same blocks, so Z is constant within a block.
#include "runtime/forward_backward/chunk_group.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/forward_backward/underflow.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/parallel.hpp"

namespace vitgen {
namespace {

constexpr double kCyclesPerCancellationCheck = 1e8;
/// The maximum error of the last row, relative to the likelihood.
constexpr double kMaxFinalError = 0x1p-50 / kMaxTransitionGrowth;

class GroupRun {
 public:
  GroupRun(const GroupContext& context, std::span<Chunk* const> chunks,
           PosteriorAccumulator* accumulator, AlignedBuffer<std::byte>& memory)
      : context_(context),
        kernel_(*context.kernel),
        ops_(kernel_.get_ops()),
        chunks_(chunks),
        accumulator_(accumulator),
        positions_(kernel_.get_state_positions()),
        lane_count_(kernel_.get_lane_count()),
        vector_count_(kernel_.get_vector_count()),
        row_size_(kernel_.get_row_size()),
        step_bytes_(context.decoder->graph.get_step_bytes()),
        stores_rows_(context.pass == Pass::posteriors),
        stores_emissions_(stores_rows_ && should_store_emissions(context.decoder->graph)),
        forward_(context.pass == Pass::backward ? nullptr
                                                : &kernel_.get_transitions(Recurrence::forward)),
        backward_(context.pass == Pass::forward ? nullptr
                                                : &kernel_.get_transitions(Recurrence::backward)),
        adds_floor_(kernel_.get_weight_range().has_silent_underflow) {
    memory.reserve(assign_buffers(nullptr));
    assign_buffers(memory.data());
    for (std::size_t lane = 0; lane < chunks.size(); ++lane)
      observations_[lane] = convert_observations(*context.decoder, chunks[lane]->observations,
                                                 conversion_buffers_[lane], chunks[lane]->location);
  }

  void run_passes() {
    const UnderflowScope scope;
    scope_ = &scope;
    if (forward_ != nullptr) run_forward();
    if (backward_ != nullptr) run_backward();
    scope_ = nullptr;
  }

 private:
  using Transitions = BoundKernel::Transitions;
  using LanePointers = std::array<const std::byte*, kMaxFloat64LaneCount>;

  /// Divides `memory` into the buffers, unless it is null, and returns their total size in bytes.
  std::size_t assign_buffers(std::byte* memory) {
    std::size_t offset = 0;
    const auto assign = [&]<class T>(T*& buffer, std::size_t count) {
      if (memory != nullptr) buffer = reinterpret_cast<T*>(memory + offset);
      offset += round_up(count * sizeof(T), kAlignment);
    };
    const std::size_t length = chunks_.front()->observations.length;
    const std::size_t block_rows = std::min(context_.block_length + 1, length);
    const std::size_t vector_size = row_size_ / vector_count_;
    std::size_t scratch_vector_count = 0;
    for (const Transitions* transitions : {forward_, backward_}) {
      if (transitions != nullptr)
        scratch_vector_count =
            std::max<std::size_t>(scratch_vector_count, transitions->kernel->scratch_vector_count);
    }
    assign(scratch_, scratch_vector_count * vector_size);
    assign(row_, row_size_);
    assign(sums_, (backward_ != nullptr ? block_rows : 1) * row_size_);
    if (backward_ != nullptr) assign(weighted_beta_, block_rows * backward_->row_stride);
    if (forward_ != nullptr) assign(alpha_, (stores_rows_ ? length : 3) * forward_->row_stride);
    assign(emissions_, ((stores_emissions_ ? length : block_rows) * row_size_) +
                           (BoundKernel::kEmissionPaddingVectors * vector_size));
    if (stores_rows_) assign(discarded_output_, block_rows * positions_.size() * sizeof(double));
    for (std::size_t lane = 0; lane < chunks_.size(); ++lane)
      assign(conversion_buffers_[lane],
             get_conversion_buffer_size(context_.decoder->graph, chunks_[lane]->observations));
    return offset;
  }

  [[nodiscard]] std::size_t get_last_step(std::size_t lane) const {
    return chunks_[lane]->observations.length - 1;
  }

  /// The lanes from `active_count` on repeat the first, which is the longest.
  [[nodiscard]] LanePointers get_observations(std::size_t step, std::size_t active_count) const {
    LanePointers pointers{};
    for (std::size_t lane = 0; lane < lane_count_; ++lane)
      pointers[lane] = observations_[lane < active_count ? lane : 0] + (step * step_bytes_);
    return pointers;
  }

  [[nodiscard]] double get_max_excess() const {
    return 2 * kUnderflowFloor * static_cast<double>(positions_.size());
  }

  void clear_rows() {
    std::fill_n(row_, row_size_, 0);
    scales_ = {};
    scales_.mantissa.fill(1);
  }

  void import_row(const double* input, std::size_t lane) {
    bool has_floor = false;
    for (std::size_t state = 0; state < positions_.size(); ++state) {
      has_floor |= input[state] > 0 && input[state] <= kUnderflowFloor;
      if (positions_[state] != kNoState)
        row_[(positions_[state] * lane_count_) + lane] = input[state];
    }
    scales_.error[lane] = has_floor ? get_max_excess() : 0;
    scales_.min_sum[lane] = 1;
  }

  /// Copies the row of `lane` to `output`, unless that is null, and records its accuracy.
  void export_row(std::size_t lane, double* output) const {
    for (std::size_t state = 0; output != nullptr && state < positions_.size(); ++state)
      output[state] =
          positions_[state] == kNoState ? 0 : row_[(positions_[state] * lane_count_) + lane];
    Chunk& chunk = *chunks_[lane];
    chunk.is_accurate = scales_.error[lane] == 0 && scales_.min_sum[lane] > kMinDivisor;
    if (!stores_rows_) chunk.min_row_sum = std::min(chunk.min_row_sum, scales_.min_sum[lane]);
  }

  /// Runs `job`, and sets `row_` to the normalized sums of its last step, which are at `sums_`.
  void run_block(const Transitions& transitions, KernelJob job) {
    job.scratch = scratch_;
    job.weights = transitions.weights.data();
    context_.functions[job.direction > 0 ? 0 : 1](transitions.kernel->plan, &job);
    adds_floor_ = adds_floor_ || UnderflowScope::has_underflowed();
    ops_.normalize_row(sums_, transitions.floor_mask.data(), vector_count_,
                       adds_floor_ ? kUnderflowFloor : 0, adds_floor_ ? get_max_excess() : 0, row_,
                       scales_);
    unchecked_cycles_ += transitions.kernel->cycles_per_step * job.step_count;
    if (unchecked_cycles_ < kCyclesPerCancellationCheck) return;
    unchecked_cycles_ = 0;
    scope_->run_outside_scope([&] { check_cancellation(context_.decoder->options); });
  }

  void finish_forward(std::size_t lane, const double* alpha) {
    Chunk& chunk = *chunks_[lane];
    export_row(lane, chunk.forward.output);
    double scale = scales_.mantissa[lane];
    chunk.cost = shifts_.earlier[lane] - scales_.exponent[lane];
    if (chunk.ends_sequence) {
      double likelihood = 0;
      for (std::size_t state = 0; state < positions_.size(); ++state) {
        if (positions_[state] != kNoState)
          likelihood +=
              alpha[(positions_[state] * lane_count_) + lane] * chunk.backward.input[state];
      }
      chunk.is_accurate = scales_.min_sum[lane] > kMinDivisor &&
                          likelihood >= kMinScaledLikelihood &&
                          scales_.error[lane] <= kMaxFinalError * likelihood;
      scale *= likelihood;
      chunk.cost += shifts_.latest[lane];
    }
    chunk.cost -= std::log2(scale);
  }

  void run_forward() {
    clear_rows();
    std::size_t active_count = chunks_.size();
    for (std::size_t lane = 0; lane < active_count; ++lane)
      import_row(chunks_[lane]->forward.input, lane);
    kernel_.load_emissions(get_observations(0, active_count).data(), 1, emissions_, shifts_);
    const double* step_emissions = emissions_;
    for (std::size_t step = 0;;) {
      double* const alpha = alpha_ + (stores_rows_ ? step * forward_->row_stride : 0);
      ops_.multiply_rows(row_, step_emissions, vector_count_, alpha);
      while (active_count > 0 && get_last_step(active_count - 1) == step)
        finish_forward(--active_count, alpha);
      if (active_count == 0) return;

      const std::size_t step_count =
          std::min(context_.block_length - (step & (context_.block_length - 1)),
                   get_last_step(active_count - 1) - step);
      double* const emissions = emissions_ + ((stores_emissions_ ? step + 1 : 1) * row_size_);
      kernel_.load_emissions(get_observations(step + 1, active_count).data(), step_count, emissions,
                             shifts_);
      run_block(*forward_, {.previous_row = alpha,
                            .rows = alpha + forward_->row_stride,
                            .scratch = nullptr,
                            .codes = nullptr,
                            .external_emissions = emissions,
                            .step_count = static_cast<std::uint32_t>(step_count),
                            .row_index_mask = stores_rows_ ? ~0U : 1U,
                            .starts_sequence = 0,
                            .sums = sums_});
      step_emissions = emissions + ((step_count - 1) * row_size_);
      step += step_count;
    }
  }

  /// Returns each lane's element of `member` at `offset` or, if it has none, a scratch buffer.
  template <class T>
  auto get_outputs(T* Chunk::* member, std::size_t offset, std::uint32_t lanes) const {
    std::array<T*, kMaxFloat64LaneCount> outputs{};
    for (std::size_t lane = 0; lane < lane_count_; ++lane) {
      const bool has_output = ((lanes >> lane) & 1U) != 0 && chunks_[lane]->*member != nullptr;
      outputs[lane] =
          has_output ? chunks_[lane]->*member + offset : reinterpret_cast<T*>(discarded_output_);
    }
    return outputs;
  }

  /// Computes and delivers the posteriors of the bit mask `lanes`, from the rows at `beta`. That is
  /// `row_` for the last step of a sequence, and otherwise `sums_`.
  void emit_posteriors(std::size_t first_step, std::size_t step_count, const double* beta,
                       std::uint32_t lanes, std::size_t active_count) {
    LaneValues scales{};
    LaneValues likelihoods{};
    for (std::size_t lane = 0; lane < active_count; ++lane) scales[lane] = (lanes >> lane) & 1U;
    const double* const alpha = alpha_ + (first_step * forward_->row_stride);
    ops_.compute_gamma(alpha, forward_->row_stride, beta, step_count, vector_count_, sums_, scales,
                       likelihoods);
    std::uint32_t starting_lanes = 0;
    for (std::size_t lane = 0; lane < active_count; ++lane) {
      if (scales[lane] == 0) continue;
      chunks_[lane]->min_likelihood = std::min(chunks_[lane]->min_likelihood, likelihoods[lane]);
      if (first_step == 0 && chunks_[lane]->starts_sequence) starting_lanes |= 1U << lane;
    }
    if (std::ranges::any_of(chunks_, &Chunk::posteriors))
      ops_.store_posteriors(
          sums_, step_count, vector_count_, positions_,
          get_outputs(&Chunk::posteriors, first_step * positions_.size(), lanes).data());
    if (std::ranges::any_of(chunks_, &Chunk::path))
      ops_.store_paths(sums_, step_count, vector_count_, positions_,
                       get_outputs(&Chunk::path, first_step, lanes).data());
    if (accumulator_ == nullptr) return;
    const bool is_last_step = beta == row_;
    const LanePointers observations = get_observations(first_step, active_count);
    accumulator_->add_block(
        {.lane_count = lane_count_,
         .state_positions = positions_,
         .step_count = step_count,
         .observations = observations.data(),
         .scales = scales.data(),
         .starting_lanes = starting_lanes,
         .ending_lanes = is_last_step ? lanes : 0,
         .gamma = sums_,
         .gamma_stride = row_size_,
         .alpha = is_last_step ? nullptr : alpha,
         .alpha_stride = forward_->row_stride,
         .weighted_beta = is_last_step ? nullptr : weighted_beta_ + backward_->row_stride,
         .weighted_beta_stride = backward_->row_stride});
  }

  void run_backward() {
    clear_rows();
    std::size_t active_count = 0;
    for (std::size_t step = get_last_step(0);;) {
      std::uint32_t ending_lanes = 0;
      for (; active_count < chunks_.size() && get_last_step(active_count) == step; ++active_count) {
        Chunk& chunk = *chunks_[active_count];
        import_row(chunk.backward.input, active_count);
        if (stores_rows_) chunk.min_likelihood = 1;
        if (stores_rows_ && chunk.ends_sequence) ending_lanes |= 1U << active_count;
      }
      if (ending_lanes != 0) emit_posteriors(step, 1, row_, ending_lanes, active_count);
      if (step == 0) break;

      const std::size_t first_step =
          std::max((step - 1) & ~(context_.block_length - 1),
                   active_count < chunks_.size() ? get_last_step(active_count) : 0);
      const std::size_t step_count = step - first_step;
      double* const emissions = emissions_ + (stores_emissions_ ? first_step * row_size_ : 0);
      if (!stores_emissions_)
        kernel_.load_emissions(get_observations(first_step, active_count).data(), step_count + 1,
                               emissions, shifts_);
      double* const input = weighted_beta_ + (step_count * backward_->row_stride);
      ops_.multiply_rows(row_, emissions + (step_count * row_size_), vector_count_, input);
      const std::size_t last_row_offset = (step_count - 1) * row_size_;
      run_block(*backward_, {.previous_row = input,
                             .rows = input - backward_->row_stride,
                             .scratch = nullptr,
                             .codes = nullptr,
                             .external_emissions = emissions + last_row_offset,
                             .step_count = static_cast<std::uint32_t>(step_count),
                             .row_index_mask = ~0U,
                             .starts_sequence = 0,
                             .direction = -1,
                             .sums = sums_ + last_row_offset,
                             .sum_stride = -static_cast<std::int64_t>(vector_count_)});
      if (stores_rows_)
        emit_posteriors(first_step, step_count, sums_, (1U << active_count) - 1, active_count);
      step = first_step;
    }
    for (std::size_t lane = 0; lane < chunks_.size(); ++lane)
      export_row(lane, chunks_[lane]->backward.output);
  }

  const GroupContext& context_;
  const BoundKernel& kernel_;
  const RowOps& ops_;
  std::span<Chunk* const> chunks_;
  PosteriorAccumulator* accumulator_;
  std::span<const std::uint32_t> positions_;
  std::size_t lane_count_;
  std::size_t vector_count_;
  std::size_t row_size_;
  std::size_t step_bytes_;
  /// Whether `alpha_` and `emissions_` keep the rows of all steps for the backward pass.
  bool stores_rows_;
  bool stores_emissions_;
  /// Null if the pass does not run in that direction.
  const Transitions* forward_;
  const Transitions* backward_;
  bool adds_floor_;
  const UnderflowScope* scope_ = nullptr;
  double unchecked_cycles_ = 0;
  LanePointers observations_{};
  RowScales scales_{};
  EmissionShifts shifts_{};

  double* scratch_ = nullptr;
  /// s or beta at the current step.
  double* row_ = nullptr;
  /// The kernel's sums: the last s of a block, or each beta of it, which then become gamma.
  double* sums_ = nullptr;
  double* weighted_beta_ = nullptr;
  double* alpha_ = nullptr;
  double* emissions_ = nullptr;
  std::byte* discarded_output_ = nullptr;
  std::array<std::byte*, kMaxFloat64LaneCount> conversion_buffers_{};
};

}  // namespace

void run_chunk_group(const GroupContext& context, std::span<Chunk* const> chunks,
                     PosteriorAccumulator* accumulator) {
  VITGEN_ASSERT(!chunks.empty() && chunks.size() <= context.kernel->get_lane_count() &&
                std::has_single_bit(context.block_length));
  // The memory is retained to avoid page faults, and moved out in case a callback reenters.
  thread_local AlignedBuffer<std::byte> retained_memory;
  AlignedBuffer<std::byte> memory = std::exchange(retained_memory, {});
  GroupRun(context, chunks, accumulator, memory).run_passes();
  retained_memory = std::move(memory);
}

}  // namespace vitgen
