#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/profile/forward_backward.hpp"
#include "vitgen/search.hpp"

namespace vitgen::profile {

/// Returns the posterior in tenths as a digit, or `*` from 0.95.
char encode_posterior(float posterior);

/// Finds the alignment of an envelope with the largest sum of posteriors. It holds the buffers of
/// one thread.
class AccuracyAligner {
 public:
  /// Both models must outlive the aligner.
  AccuracyAligner(const ProbabilityModel& model, const DomainModel& domain_model);

  /// `matrices` must hold the envelope's posteriors, and `flanks` is what its decode_matrix
  /// returned. Sets the alignment's members of Domain, with positions relative to the envelope.
  /// Returns nullopt if the posteriors are not finite.
  std::optional<Domain> align_envelope(const ForwardBackward& matrices,
                                       std::span<const ResiduePosteriors> flanks);

 private:
  [[nodiscard]] const float* get_row(std::size_t row) const {
    return matrix_.data() + row * model_.get_matrix_row_size();
  }
  [[nodiscard]] float get_deletion(std::size_t row, std::size_t node) const;
  /// Returns the state, M, I, D or B, that precedes `state` of `node` in `row`.
  [[nodiscard]] char find_predecessor(char state, std::size_t row, std::size_t node) const;
  [[nodiscard]] std::optional<Domain> trace_alignment(const ForwardBackward& matrices,
                                                      std::size_t last_row) const;

  const ProbabilityModel& model_;
  const StripedWeights& weights_;
  std::vector<Index> node_order_;
  AlignedVector<float> running_row_;
  AlignedBuffer<float> matrix_;
  std::vector<float> begin_scores_;
  std::vector<float> end_scores_;
};

}  // namespace vitgen::profile
