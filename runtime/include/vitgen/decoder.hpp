#pragma once

#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "vitgen/alphabet.hpp"
#include "vitgen/contract.hpp"
#include "vitgen/error.hpp"
#include "vitgen/forward_backward.hpp"
#include "vitgen/options.hpp"
#include "vitgen/result.hpp"
#include "vitgen/sequence.hpp"
#include "vitgen/stream.hpp"

namespace vitgen {

class KernelSource;

/// A range of sequences, such as std::vector<std::vector<Symbol>>.
template <class Range>
concept Batch = std::ranges::forward_range<Range> &&
                std::convertible_to<std::ranges::range_reference_t<const Range>, Sequence>;

/// The caller's output buffers for Decoder::run. `results` has one element per sequence.
struct Outputs {
  std::span<Result> results{};
  /// Empty, or one buffer per sequence with one State per step. The buffer of an impossible
  /// sequence is filled with kNoState.
  std::span<State* const> paths{};
  /// Empty, or the results of Decoder::costs for all sequences, concatenated.
  std::span<double> costs{};
};

/// Viterbi decoding, likelihood and posteriors with one model. It is cheap to copy and thread-safe.
/// A symbol outside the alphabet, or a score that is NaN or +inf, throws an Error that reports the
/// step index.
class Decoder {
 public:
  /// `model` must outlive the decoder, as a generated `model()` does.
  explicit Decoder(const CompiledModel& model, const Options& options = {});

  /// For engines. `owner` keeps the storage behind `names` alive. Without `kernels`, sum-product
  /// uses scalar code.
  Decoder(std::shared_ptr<const Runner> runner, Names names, std::shared_ptr<const void> owner,
          const Options& options, std::shared_ptr<const KernelSource> kernels = nullptr);

  /// Encodes `text`. Symbols are separated by white space, which is optional if every symbol is
  /// one character.
  [[nodiscard]] std::vector<Symbol> encode(std::string_view text) const;

  /// The natural log of the best path's probability.
  [[nodiscard]] double score(Sequence sequence) const;
  [[nodiscard]] Decoding decode(Sequence sequence) const;
  /// For each state, -log2 of the best probability of ending in it, without end weights.
  [[nodiscard]] std::vector<double> costs(Sequence sequence) const;

  template <Batch Range>
  [[nodiscard]] std::vector<double> score(const Range& batch) const {
    return score_batch(make_views(batch));
  }
  template <Batch Range>
  [[nodiscard]] std::vector<Decoding> decode(const Range& batch) const {
    return decode_batch(make_views(batch));
  }

  /// The general form of the calls above, which writes into the caller's memory.
  void run(std::span<const Sequence> batch, const Outputs& outputs) const;

  [[nodiscard]] Stream stream(StreamOptions options = {}) const;

  /// The natural log of the sum of the probabilities of all paths, end weights included.
  [[nodiscard]] double compute_log_likelihood(Sequence sequence) const;
  [[nodiscard]] Posteriors compute_posteriors(Sequence sequence) const;
  /// The most probable state of each step. `log_prob` is the log-likelihood.
  [[nodiscard]] Decoding decode_posterior(Sequence sequence) const;

  template <Batch Range>
  [[nodiscard]] std::vector<double> compute_log_likelihood(const Range& batch) const {
    return compute_log_likelihood_batch(make_views(batch));
  }
  template <Batch Range>
  [[nodiscard]] std::vector<Posteriors> compute_posteriors(const Range& batch) const {
    return compute_posteriors_batch(make_views(batch));
  }
  template <Batch Range>
  [[nodiscard]] std::vector<Decoding> decode_posterior(const Range& batch) const {
    return decode_posterior_batch(make_views(batch));
  }

  /// The general form of the three calls above, which writes into the caller's memory.
  void run_forward_backward(std::span<const Sequence> batch, const PosteriorOutputs& outputs) const;

  /// Passes the posteriors of `sequence` to `sink` in blocks that fit in Options::memory. `sink` is
  /// not called for an impossible sequence.
  Result stream_posteriors(Sequence sequence, const PosteriorSink& sink) const;
  [[nodiscard]] LikelihoodStream open_likelihood_stream() const;

  [[nodiscard]] const Alphabet& alphabet() const;
  [[nodiscard]] const Names& names() const;
  [[nodiscard]] const Graph& get_graph() const;
  [[nodiscard]] const Runner& get_runner() const;

  struct Impl;
  [[nodiscard]] const std::shared_ptr<const Impl>& get_impl() const { return impl_; }

 private:
  template <Batch Range>
  static std::vector<Sequence> make_views(const Range& batch) {
    std::vector<Sequence> result;
    for (const auto& sequence : batch) result.emplace_back(sequence);  // NOLINT(performance-*)
    return result;
  }
  [[nodiscard]] std::vector<double> score_batch(std::span<const Sequence> batch) const;
  [[nodiscard]] std::vector<Decoding> decode_batch(std::span<const Sequence> batch) const;
  [[nodiscard]] std::vector<double> compute_log_likelihood_batch(
      std::span<const Sequence> batch) const;
  [[nodiscard]] std::vector<Posteriors> compute_posteriors_batch(
      std::span<const Sequence> batch) const;
  [[nodiscard]] std::vector<Decoding> decode_posterior_batch(std::span<const Sequence> batch) const;

  std::shared_ptr<const Impl> impl_;
};

}  // namespace vitgen
