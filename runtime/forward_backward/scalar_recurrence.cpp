#include "runtime/forward_backward/scalar_recurrence.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/core/task_observations.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/parallel.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kConversionBlockBytes = 16 << 10;

}  // namespace

ScalarRecurrence::ScalarRecurrence(const Decoder::Impl& decoder, const ScalarModel& model,
                                   PosteriorAccumulator* accumulator)
    : decoder_(decoder),
      graph_(decoder.graph),
      model_(model),
      accumulator_(accumulator),
      all_states_(graph_.state_count),
      score_weights_(graph_.code_count == 0 ? graph_.state_count : 0),
      sums_(graph_.state_count),
      row_(graph_.state_count),
      gamma_(graph_.state_count),
      edge_counts_(accumulator != nullptr ? graph_.edge_cost.size() : 0) {
  std::iota(all_states_.begin(), all_states_.end(), 0);
}

const std::byte* ScalarRecurrence::load_observation(const Window& window, std::size_t step) {
  const std::size_t step_bytes = graph_.get_step_bytes();
  if (step < first_loaded_step_ || step >= end_loaded_step_) {
    const std::size_t block_length = std::max<std::size_t>(
        kConversionBlockBytes / std::max<std::size_t>(step_bytes, graph_.state_count), 1);
    first_loaded_step_ = step - (step % block_length);
    end_loaded_step_ = std::min(first_loaded_step_ + block_length, window.observations.length);
    if (first_loaded_step_ != 0) check_cancellation(decoder_.options);
    const Sequence block = window.observations.get_subsequence(
        first_loaded_step_, end_loaded_step_ - first_loaded_step_);
    conversion_buffer_.resize(get_conversion_buffer_size(graph_, block));
    observations_ = convert_observations(
        decoder_, block, conversion_buffer_.data(),
        {window.location.sequence_index, window.location.first_step + first_loaded_step_});
  }
  return observations_ + ((step - first_loaded_step_) * step_bytes);
}

void ScalarRecurrence::load_emissions(const std::byte* observation) {
  const Task task{.observations = observation, .length = 1};
  if (graph_.code_count != 0) {
    const Symbol code = get_observed_code(graph_, task, 0);
    const std::uint32_t first = graph_.emission_offsets[code];
    emitting_states_ =
        graph_.emission_state.subspan(first, graph_.emission_offsets[code + 1] - first);
    emissions_ = model_.emissions.data() + first;
    return;
  }
  for (const State state : all_states_)
    score_weights_[state] = ExtendedFloat::convert_cost(get_score_cost(graph_, task, 0, state));
  emitting_states_ = all_states_;
  emissions_ = score_weights_.data();
}

ExtendedFloat ScalarRecurrence::sum_edges(const ScalarTransitions& transitions,
                                          State target) const {
  const std::uint32_t first_edge = transitions.offsets[target];
  const std::uint32_t edge_count = transitions.offsets[target + 1] - first_edge;
  ExtendedFloat sum;
  if (!transitions.matrix.empty() && live_states_.size() < edge_count) {
    const ExtendedFloat* const weights = &transitions.matrix[std::size_t{target} * row_.size()];
    for (const State source : live_states_) sum += row_[source] * weights[source];
  } else {
    for (const auto& edge : std::span(transitions.edges).subspan(first_edge, edge_count))
      sum += row_[edge.source] * edge.weight;
  }
  return sum.get_normalized();
}

void ScalarRecurrence::clear_row() {
  for (const State state : live_states_) row_[state] = {};
  live_states_.clear();
}

/// Replaces `row_` by the product of `sums_` and the emissions, with a maximum exponent of 0.
void ScalarRecurrence::apply_emissions() {
  clear_row();
  double max_exponent = -kInfinity;
  for (std::size_t i = 0; i < emitting_states_.size(); ++i) {
    const ExtendedFloat weight = (sums_[i] * emissions_[i]).get_normalized();
    if (weight.is_zero()) continue;
    row_[emitting_states_[i]] = weight;
    live_states_.push_back(emitting_states_[i]);
    max_exponent = std::max(max_exponent, weight.exponent);
  }
  if (max_exponent == 0) return;
  for (const State state : live_states_) row_[state].exponent -= max_exponent;
  row_cost_ -= max_exponent * ExtendedFloat::kBitsPerExponent;
}

/// Runs the steps of `window` in `direction` until `visit(step)`, which can read `sums_` and the
/// previous `row_`, returns false. Sets `output`, unless it is null, to the sums of all states at
/// the last step, and returns -log2 of the factor that they omit.
template <class Visitor>
double ScalarRecurrence::run_sweep(const Window& window, Recurrence direction, ExtendedRow* output,
                                   Visitor visit) {
  const bool is_forward = direction == Recurrence::forward;
  const ScalarTransitions& transitions =
      is_forward ? model_.forward_transitions : model_.backward_transitions;
  const ExtendedRow* input = is_forward ? window.forward_input : window.backward_input;
  if (input == nullptr) input = is_forward ? &model_.start : &model_.end;
  const std::size_t length = window.observations.length;
  clear_row();
  row_cost_ = 0;
  double output_cost = 0;
  for (std::size_t index = 0; index < length; ++index) {
    const auto compute_sum = [&](State state) {
      return index == 0 ? (*input)[state] : sum_edges(transitions, state);
    };
    if (output != nullptr && index + 1 == length) {
      output->resize(row_.size());
      std::ranges::transform(all_states_, output->begin(), compute_sum);
      output_cost = row_cost_;
    }
    const std::size_t step = is_forward ? index : length - 1 - index;
    load_emissions(load_observation(window, step));
    std::ranges::transform(emitting_states_, sums_.begin(), compute_sum);
    if (!visit(step)) break;
    apply_emissions();
  }
  return output_cost;
}

void ScalarRecurrence::run_forward(Window& window, bool stores_rows) {
  std::size_t last_step = 0;
  window.cost =
      run_sweep(window, Recurrence::forward, window.forward_output, [&](std::size_t step) {
        if (step > 0 && live_states_.empty()) return false;
        last_step = step;
        for (std::size_t i = 0; stores_rows && i < emitting_states_.size(); ++i)
          stored_rows_.push_back((sums_[i] * emissions_[i]).get_normalized());
        return true;
      });
  if (live_states_.empty()) {
    window.cost = kInfinity;
    window.died_at = window.location.first_step + last_step;
    // Invalid input is an error even after the step at which the sequence became impossible.
    while (++last_step < window.observations.length) load_observation(window, last_step);
  } else if (window.ends_sequence()) {
    ExtendedFloat total;
    for (const State state : live_states_) total += row_[state] * model_.end[state];
    window.cost = row_cost_ + total.get_cost();
    if (total.is_zero()) window.died_at = window.location.first_step + window.observations.length;
  }
}

/// `row_` is b of the next step, and `total` is Z at its scale and that of `alpha`.
void ScalarRecurrence::add_edge_counts(const ExtendedFloat* alpha, ExtendedFloat total) {
  const ScalarTransitions& transitions = model_.backward_transitions;
  for (std::size_t i = 0; i < emitting_states_.size(); ++i) {
    if (alpha[i].is_zero()) continue;
    const State state = emitting_states_[i];
    const ExtendedFloat factor = alpha[i] / total;
    for (auto index = transitions.offsets[state]; index < transitions.offsets[state + 1]; ++index) {
      const ScalarTransitions::Edge& edge = transitions.edges[index];
      if (!row_[edge.source].is_zero())
        edge_counts_[edge.index] += (factor * edge.weight * row_[edge.source]).to_double();
    }
  }
}

/// Returns false if the sequence is impossible.
bool ScalarRecurrence::store_posteriors(const Window& window, std::size_t step) {
  const std::size_t row_offset = stored_rows_.size() - emitting_states_.size();
  const ExtendedFloat* const alpha = stored_rows_.data() + row_offset;
  ExtendedFloat total;
  for (std::size_t i = 0; i < emitting_states_.size(); ++i) total += alpha[i] * sums_[i];
  if (total.is_zero()) return false;
  total = total.get_normalized();

  const bool is_last_step = step + 1 == window.observations.length;
  if (step < window.get_output_length()) {
    double* const gamma =
        window.posteriors != nullptr ? window.posteriors + (step * gamma_.size()) : gamma_.data();
    std::fill_n(gamma, gamma_.size(), 0);
    State best_state = emitting_states_.front();
    for (std::size_t i = 0; i < emitting_states_.size(); ++i) {
      const State state = emitting_states_[i];
      gamma[state] = (alpha[i] * sums_[i] / total).to_double();
      if (gamma[state] > gamma[best_state]) best_state = state;
    }
    if (window.path != nullptr) window.path[step] = best_state;
    if (accumulator_ != nullptr) {
      const std::byte* const observation = load_observation(window, step);
      const double scale = 1;
      accumulator_->add_block(
          {.state_positions = all_states_,
           .step_count = 1,
           .observations = &observation,
           .scales = &scale,
           .starting_lanes = step == 0 && window.forward_input == nullptr ? 1U : 0U,
           .ending_lanes = is_last_step ? 1U : 0U,
           .gamma = gamma,
           .gamma_stride = gamma_.size()});
      if (!is_last_step) add_edge_counts(alpha, total);
    }
  }
  stored_rows_.resize(row_offset);
  return true;
}

void ScalarRecurrence::run_window(Window& window, Pass pass) {
  VITGEN_ASSERT(window.observations.length > 0);
  first_loaded_step_ = end_loaded_step_ = 0;
  if (pass == Pass::backward) {
    run_sweep(window, Recurrence::backward, window.backward_output,
              [](std::size_t /*step*/) { return true; });
    return;
  }
  stored_rows_.clear();
  run_forward(window, pass == Pass::posteriors);
  if (pass == Pass::forward || window.cost == kInfinity) return;
  run_sweep(window, Recurrence::backward, nullptr, [&](std::size_t step) {
    if (!store_posteriors(window, step)) window.cost = kInfinity;
    return window.cost != kInfinity;
  });
}

void ScalarRecurrence::flush_edge_counts() {
  if (accumulator_ != nullptr) accumulator_->add_edge_counts(edge_counts_);
  std::ranges::fill(edge_counts_, 0);
}

}  // namespace vitgen
