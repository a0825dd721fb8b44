#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "tests/profile/profile_oracle.hpp"

namespace vitgen::test {

/// The stages of hmmsearch as scalar code, in the textbook form of each recurrence. Probabilities
/// are unscaled long doubles, which hold scores of up to 16,000 bits. Scores are in bits.
class PipelineOracle {
 public:
  explicit PipelineOracle(const Profile& profile)
      : profile_(profile), scores_(profile, Scoring::viterbi) {}

  /// Both are +inf if the filter's arithmetic overflows.
  [[nodiscard]] double compute_msv_bits(std::string_view target) const;
  [[nodiscard]] double compute_viterbi_bits(std::string_view target) const;
  [[nodiscard]] double compute_bias_bits(std::string_view target) const;

  /// Coordinates are 1-based and inclusive.
  struct Region {
    std::size_t from;
    std::size_t to;
    bool has_multiple_domains;
  };
  struct TargetAnalysis {
    /// Without the null2 correction.
    double bits;
    double expected_domain_count;
    std::vector<Region> regions;
  };
  [[nodiscard]] TargetAnalysis analyse_target(std::string_view target) const;

  struct EnvelopeAnalysis {
    /// The score without the null2 correction, and the correction from the envelope's posteriors.
    double bits;
    double bias;
    double accuracy;
  };
  [[nodiscard]] EnvelopeAnalysis analyse_envelope(std::string_view envelope,
                                                  std::size_t target_length) const;

 private:
  struct Matrices;

  /// Runs Forward and Backward. `length` is that of the whole target.
  [[nodiscard]] Matrices fill_matrices(std::string_view residues, std::size_t length,
                                       bool is_multihit) const;
  [[nodiscard]] double compute_accuracy(const Matrices& matrices) const;

  Profile profile_;
  ProfileOracle scores_;
};

}  // namespace vitgen::test
