#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "runtime/forward_backward/posterior_reducer.hpp"
#include "runtime/forward_backward/window.hpp"

namespace vitgen {

struct ScalarModel;
class SimdRecurrence;

/// The forward-backward algorithm for one set of weights. It divides sequences into windows that
/// fit in the memory budget and runs them with the SIMD kernels. A window whose result may be
/// affected by underflow is repeated with the scalar recurrence. It is thread-safe.
class ForwardBackward {
 public:
  /// Binds the weights of `decoder.graph` to the kernels of `decoder.kernels`, and does not use
  /// `decoder.runner`. `decoder` must outlive this object.
  explicit ForwardBackward(const Decoder::Impl& decoder);
  ForwardBackward(const ForwardBackward&) = delete;
  ForwardBackward& operator=(const ForwardBackward&) = delete;
  ~ForwardBackward();

  /// Implements Decoder::run_forward_backward. If set, `reducer` receives the rows of every
  /// possible sequence.
  void run_batch(std::span<const Sequence> batch, const PosteriorOutputs& outputs,
                 PosteriorReducer* reducer = nullptr) const;
  [[nodiscard]] Result stream_posteriors(Window window, const PosteriorSink& sink) const;

  /// Runs Pass::forward or Pass::backward on a window of any length.
  void run_scan(Window& window, Pass pass) const;

 private:
  /// Runs Pass::posteriors on a window of any length, by calling `run_part` in step order on parts
  /// of at most `max_length` steps.
  void run_in_parts(Window& window, std::size_t max_length,
                    const std::function<void(Window&)>& run_part) const;
  /// Runs independent windows of at most `get_max_window_length(pass)` steps.
  void run_windows(std::span<Window> windows, Pass pass, PosteriorReducer* reducer) const;
  [[nodiscard]] std::size_t get_max_window_length(Pass pass) const;
  [[nodiscard]] std::size_t get_max_source_length() const;
  void run_scalar_windows(std::span<Window* const> windows, Pass pass,
                          PosteriorReducer* reducer) const;
  void run_slice(std::span<const Sequence> batch, std::size_t first_index, std::size_t end_index,
                 const PosteriorOutputs& outputs, PosteriorReducer* reducer) const;
  void run_long_window(Window& window, Pass pass, PosteriorReducer* reducer) const;

  const Decoder::Impl& decoder_;
  double scalar_step_cycles_;
  /// Null if the scalar recurrence is faster or there is no kernel.
  std::unique_ptr<const SimdRecurrence> simd_recurrence_;
  mutable std::once_flag scalar_model_flag_;
  mutable std::unique_ptr<const ScalarModel> scalar_model_;
};

/// Returns the instance that belongs to `decoder`. Throws Error if the model was generated without
/// sum-product.
const ForwardBackward& get_forward_backward(const Decoder::Impl& decoder);

/// Converts the cost and `died_at` of a whole sequence.
Result create_result(const Window& window);

}  // namespace vitgen
