#include "runtime/profile/forward_backward.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/support/parallel.hpp"
#include "runtime/support/rounding.hpp"

namespace vitgen::profile {
namespace {

/// A block's special states take 112 bytes a residue, and cancellation is checked between blocks.
constexpr std::size_t kMaxBlockLength = std::size_t{1} << 16;
constexpr std::size_t kMinBlockLength = std::size_t{1} << 10;
constexpr std::size_t kMaxBlockCellCount = std::size_t{1} << 27;

FlankWeights create_flanks(std::size_t length, double flank_count, double end_to_j) {
  const double move = flank_count / (static_cast<double>(length) + flank_count);
  return {1 - move, move, end_to_j, 1 - end_to_j};
}

}  // namespace

FlankWeights create_multihit_flanks(std::size_t length) { return create_flanks(length, 3, 0.5); }
FlankWeights create_unihit_flanks(std::size_t length) { return create_flanks(length, 2, 0); }

double compute_null_score(std::size_t length) {
  const auto size = static_cast<double>(length);
  return -size * std::log1p(1 / size) - std::log(size + 1);
}

ForwardBackward::ForwardBackward(const ProbabilityModel& model, const Options& options)
    : model_(model),
      options_(options),
      block_length_(std::clamp(kMaxBlockCellCount / model.get_node_count(), kMinBlockLength,
                               kMaxBlockLength)) {}

double ForwardBackward::score_target(Residues target) {
  start_sequence(target, create_multihit_flanks(target.size()));
  RunningRow row = create_forward_row();
  for (std::size_t i = 0; i < get_block_count(); ++i) run_forward(get_block(i), row);
  return finish_forward(row);
}

void ForwardBackward::decode_target(
    const std::function<void(std::span<const ResiduePosteriors>)>& consume) {
  // The Backward row at the end of each block, from the last block to the first.
  std::vector<RunningRow> checkpoints{create_backward_row()};
  const std::size_t block_count = get_block_count();
  for (std::size_t i = block_count - 1; i > 0; --i)
    run_backward(get_block(i), checkpoints.emplace_back(checkpoints.back()));
  RunningRow forward_row = create_forward_row();
  for (std::size_t i = 0; i < block_count; ++i) {
    if (block_count > 1) run_forward(get_block(i), forward_row);
    run_backward(get_block(i), checkpoints[block_count - 1 - i]);
    consume(compute_posteriors());
  }
}

double ForwardBackward::fill_matrix(Residues residues, const FlankWeights& flanks) {
  start_sequence(residues, flanks);
  matrix_.reserve((residues.size() + 1) * model_.get_matrix_row_size());
  std::fill_n(matrix_.data(), model_.get_matrix_row_size(), 0.0F);
  RunningRow row = create_forward_row();
  run_forward(residues, row, matrix_.data());
  return finish_forward(row);
}

std::span<const ResiduePosteriors> ForwardBackward::decode_matrix() {
  match_usage_.assign(model_.get_stripe_count() * model_.lane_count, 0);
  RunningRow row = create_backward_row();
  run_backward(residues_, row, matrix_.data());
  return compute_posteriors();
}

void ForwardBackward::start_sequence(Residues residues, const FlankWeights& flanks) {
  residues_ = residues;
  flanks_ = flanks;
}

ForwardBackward::RunningRow ForwardBackward::create_forward_row() const {
  return {{1, 0, 0, flanks_.move, 0, 0},
          AlignedVector<float>(count_running_row_vectors(model_.weights.plan.stripe_count) *
                               model_.lane_count)};
}

ForwardBackward::RunningRow ForwardBackward::create_backward_row() const {
  RunningRow row = create_forward_row();
  row.states = {0, 0, flanks_.move, 0, flanks_.move * flanks_.end_to_c, 0};
  return row;
}

std::size_t ForwardBackward::get_block_count() const {
  return ceil_divide(residues_.size(), block_length_);
}

Residues ForwardBackward::get_block(std::size_t block_index) const {
  const Residues remainder = residues_.subspan(block_index * block_length_);
  return remainder.first(std::min(block_length_, remainder.size()));
}

void ForwardBackward::run_forward(Residues residues, RunningRow& row, float* matrix) {
  check_cancellation(options_);
  forward_states_.resize(residues.size() + 1);
  [[maybe_unused]] const FlushToZeroGuard guard;
  model_.kernels.run_forward(model_.weights.plan,
                             {residues.data(), std::ssize(residues), flanks_, &row.states,
                              row.cells.data(), forward_states_.data(), matrix, nullptr, nullptr});
}

void ForwardBackward::run_backward(Residues residues, RunningRow& row, float* matrix) {
  check_cancellation(options_);
  backward_states_.resize(residues.size() + 1);
  [[maybe_unused]] const FlushToZeroGuard guard;
  model_.kernels.run_backward(
      model_.weights.plan,
      {residues.data(), std::ssize(residues), flanks_, &row.states, row.cells.data(),
       backward_states_.data(), matrix, forward_states_.data(), match_usage_.data()});
}

double ForwardBackward::finish_forward(const RunningRow& row) {
  final_states_ = row.states;
  return std::log(final_states_.c * flanks_.move) +
         static_cast<double>(final_states_.rescale_count) * kRescaleBits * std::numbers::ln2;
}

std::span<const ResiduePosteriors> ForwardBackward::compute_posteriors() {
  const double inverse_total = 1 / (final_states_.c * flanks_.move);
  const auto compute_scale = [&](const SpecialStates& forward, const SpecialStates& backward) {
    // Beyond this many rescalings the scale would overflow, and the states have underflowed.
    constexpr Count kMaxCount = 40;
    static const auto kPowers = [] {
      std::array<double, 2 * kMaxCount + 1> powers{};
      for (Count i = 0; i < std::ssize(powers); ++i)
        powers[i] = std::ldexp(1, static_cast<int>(i - kMaxCount) * kRescaleBits);
      return powers;
    }();
    const Count count =
        forward.rescale_count + backward.rescale_count - final_states_.rescale_count;
    return inverse_total * kPowers[std::clamp(count, -kMaxCount, kMaxCount) + kMaxCount];
  };
  posteriors_.resize(forward_states_.size() - 1);
  for (std::size_t i = 0; i < posteriors_.size(); ++i) {
    const SpecialStates& before = forward_states_[i];
    const SpecialStates& after = backward_states_[i + 1];
    const double loop_scale = flanks_.loop * compute_scale(before, after);
    posteriors_[i] = {
        static_cast<float>(before.begin * compute_scale(before, backward_states_[i]) *
                           backward_states_[i].begin),
        static_cast<float>(forward_states_[i + 1].end *
                           compute_scale(forward_states_[i + 1], after) * after.end),
        static_cast<float>(before.n * loop_scale * after.n),
        static_cast<float>(before.j * loop_scale * after.j + before.c * loop_scale * after.c)};
  }
  return posteriors_;
}

}  // namespace vitgen::profile
