// The unit of work of the forward-backward algorithm. With A the transition weights and e[t] the
// emission weights of step t, its recurrences are
//   s[0] = start     alpha[t] = s[t] * e[t]     s[t + 1](j) = sum over i of alpha[t](i) A(i, j)
//   beta[T-1] = end  b[t] = beta[t] * e[t]      beta[t - 1](i) = sum over j of A(i, j) b[t](j)
// For every t, the likelihood is Z = sum over i of alpha[t](i) beta[t](i). The posterior of a state
// is gamma[t](i) = alpha[t](i) beta[t](i) / Z, and that of an edge alpha[t](i) A(i, j) b[t+1](j) /
// Z.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "runtime/core/observations.hpp"
#include "runtime/forward_backward/extended_float.hpp"
#include "runtime/forward_backward/posterior_source.hpp"

namespace vitgen {

enum class Pass : std::uint8_t { forward, backward, posteriors };

/// At least one consecutive step of a sequence. Adjacent windows share one step, whose rows s and
/// beta connect them. The later window writes that step's outputs.
struct Window {
  Sequence observations;
  InputLocation location{};
  /// If set, provides the observations, and `observations` has only a length.
  const ObservationSource* source = nullptr;
  /// s at the first step; null if that step starts the sequence.
  const ExtendedRow* forward_input = nullptr;
  /// beta at the last step, at any scale; null if that step ends the sequence.
  const ExtendedRow* backward_input = nullptr;
  /// Output of Pass::forward and Pass::posteriors: s at the last step. Null if that step ends the
  /// sequence. It may equal `forward_input`.
  ExtendedRow* forward_output = nullptr;
  /// Output of Pass::backward: beta at the first step, at any scale. It may equal `backward_input`.
  ExtendedRow* backward_output = nullptr;
  /// Optional outputs of Pass::posteriors.
  double* posteriors = nullptr;
  State* path = nullptr;

  /// Output, except of Pass::backward: -log2 of the factor that `forward_output` omits or, at the
  /// end of the sequence, of Z. It is infinite if the sequence is impossible, and the other outputs
  /// are then unspecified.
  double cost = 0;
  /// Output of Pass::forward: see Result.
  std::optional<std::uint64_t> died_at{};

  [[nodiscard]] bool ends_sequence() const { return forward_output == nullptr; }
  /// The number of steps whose outputs this window writes.
  [[nodiscard]] std::size_t get_output_length() const {
    return observations.length - (ends_sequence() ? 0 : 1);
  }
};

}  // namespace vitgen
