#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/forward_backward/posterior_reducer.hpp"
#include "runtime/forward_backward/scalar_model.hpp"
#include "runtime/forward_backward/window.hpp"

namespace vitgen {

/// The recurrences of window.hpp with an exponent for each state, so that nothing underflows. A
/// step visits only the states that can emit its symbol. An object is one thread's workspace.
class ScalarRecurrence {
 public:
  /// `accumulator` may be null. The arguments must outlive this object.
  ScalarRecurrence(const Decoder::Impl& decoder, const ScalarModel& model,
                   PosteriorAccumulator* accumulator);

  /// Pass::posteriors stores up to `state_count` ExtendedFloat per step; the others store nothing.
  void run_window(Window& window, Pass pass);
  /// Passes the edge counts of all windows to the accumulator.
  void flush_edge_counts();

 private:
  const std::byte* load_observation(const Window& window, std::size_t step);
  void load_emissions(const std::byte* observation);
  [[nodiscard]] ExtendedFloat sum_edges(const ScalarTransitions& transitions, State target) const;
  void clear_row();
  void apply_emissions();
  template <class Visitor>
  double run_sweep(const Window& window, Recurrence direction, ExtendedRow* output, Visitor visit);
  void run_forward(Window& window, bool stores_rows);
  bool store_posteriors(const Window& window, std::size_t step);
  void add_edge_counts(const ExtendedFloat* alpha, ExtendedFloat total);

  const Decoder::Impl& decoder_;
  const Graph& graph_;
  const ScalarModel& model_;
  PosteriorAccumulator* accumulator_;
  /// 0, 1, ..., state_count - 1.
  std::vector<State> all_states_;

  /// The converted observations of the steps [first_loaded_step_, end_loaded_step_).
  std::vector<std::byte> conversion_buffer_;
  const std::byte* observations_ = nullptr;
  std::size_t first_loaded_step_ = 0;
  std::size_t end_loaded_step_ = 0;

  /// The states that can emit the current step and, for each, its emission weight and s or beta.
  std::span<const State> emitting_states_;
  const ExtendedFloat* emissions_ = nullptr;
  ExtendedRow score_weights_;
  ExtendedRow sums_;

  /// alpha or b of the previous step by state, the states at which it is not 0, and -log2 of the
  /// factor that it omits.
  ExtendedRow row_;
  std::vector<State> live_states_;
  double row_cost_ = 0;

  /// alpha of the emitting states of each step. The backward sweep pops each row.
  std::vector<ExtendedFloat> stored_rows_;
  std::vector<double> gamma_;
  std::vector<double> edge_counts_;
};

}  // namespace vitgen
