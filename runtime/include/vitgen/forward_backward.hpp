// The result and streaming types of the sum-product calls of Decoder.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "vitgen/result.hpp"
#include "vitgen/sequence.hpp"

namespace vitgen {

/// In the result of a sum-product call, `log_prob` is the log-likelihood: the natural log of the
/// sum of the probabilities of all paths, end weights included.
struct Posteriors : Result {
  /// P(state at step t | sequence) at index `t * state_count + state`. Empty for an impossible
  /// sequence.
  std::vector<double> probabilities{};
};

/// The caller's output buffers for Decoder::run_forward_backward.
struct PosteriorOutputs {
  /// One element per sequence. `last_state` is set only if `paths` is not empty.
  std::span<Result> results{};
  /// Empty, or one buffer per sequence with `state_count` posteriors per step. The buffer of an
  /// impossible sequence is filled with 0.
  std::span<double* const> posteriors{};
  /// Empty, or one buffer per sequence that receives the most probable state of each step (the
  /// lowest index on a tie). The buffer of an impossible sequence is filled with kNoState.
  std::span<State* const> paths{};
};

/// Receives the posteriors of consecutive steps from `first_step`, `state_count` per step. It is
/// called in step order on the calling thread, and the span is valid only during the call.
using PosteriorSink = std::function<void(std::size_t first_step, std::span<const double>)>;

/// Incrementally computes the log-likelihood of one sequence of any length, in bounded memory. The
/// result does not depend on how the sequence is divided into blocks.
class LikelihoodStream {
 public:
  class Impl;
  explicit LikelihoodStream(std::unique_ptr<Impl> impl);
  LikelihoodStream(const LikelihoodStream&) = delete;
  LikelihoodStream& operator=(const LikelihoodStream&) = delete;
  LikelihoodStream(LikelihoodStream&&) noexcept;
  LikelihoodStream& operator=(LikelihoodStream&&) noexcept;
  ~LikelihoodStream();

  void push(Sequence block);
  /// Ends the sequence. The stream then starts a new one.
  Result finish();

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace vitgen
