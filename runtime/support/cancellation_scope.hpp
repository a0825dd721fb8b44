#pragma once

#include <utility>

#include "runtime/support/parallel.hpp"

namespace vitgen {

/// Makes long computations that have no Options parameter, such as planning, cancellable. While an
/// instance exists, `poll_cancellation` on the same thread checks the callback of its `options`.
class CancellationScope {
 public:
  explicit CancellationScope(const Options& options)
      : previous_options_(std::exchange(current_options_, &options)) {}
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope() { current_options_ = previous_options_; }

  static void poll_cancellation() {
    if (current_options_ != nullptr) check_cancellation(*current_options_);
  }

 private:
  static inline thread_local const Options* current_options_ = nullptr;

  const Options* previous_options_;
};

}  // namespace vitgen
