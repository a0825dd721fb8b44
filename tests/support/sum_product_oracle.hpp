// The textbook forward-backward algorithm in the log domain, the reference for every engine. It
// reads a Model directly and shares no code with the runtime. With lse the log of a sum of exps:
//   a[0][j] = start[j] + e[0][j]   a[t][j] = lse_i(a[t-1][i] + transition[i][j]) + e[t][j]
//   b[T-1][i] = end[i]             b[t][i] = lse_j(transition[i][j] + e[t+1][j] + b[t+1][j])
//   log_likelihood = lse_j(a[T-1][j] + end[j])
//   posterior[t][j] = exp(a[t][j] + b[t][j] - lse_i(a[t][i] + b[t][i]))
// Each row of a and b is shifted to an lse of 0. The shifts of a are the log-normalizers.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "generator/model/model.hpp"
#include "tests/support/random_input.hpp"
#include "vitgen/result.hpp"

namespace vitgen::test {

struct ExpectedPosteriors : Result {
  /// S in the error bound: the sum of the absolute log-normalizers, in nats.
  double magnitude = 0;
  /// T x N; empty for an impossible sequence.
  std::vector<double> probabilities{};

  [[nodiscard]] double get_log_likelihood_tolerance() const { return (1e-10 * magnitude) + 1e-9; }
};

inline constexpr double kPosteriorTolerance = 1e-8;

class SumProductOracle {
 public:
  /// `model` reads symbols or per-step scores.
  explicit SumProductOracle(const Model& model);

  [[nodiscard]] ExpectedPosteriors compute_posteriors(const TestSequence& input) const;

 private:
  struct Term {
    State state;
    double log_weight;
  };

  [[nodiscard]] std::vector<double> get_log_emissions(const TestSequence& input,
                                                      std::size_t step) const;
  /// Returns, for each state j, the lse over `terms[j]` of `row[term.state] + term.log_weight`.
  static std::vector<double> propagate_row(const std::vector<std::vector<Term>>& terms,
                                           std::span<const double> row);

  std::vector<double> log_start_;
  std::vector<double> log_end_;
  std::vector<std::vector<Term>> incoming_edges_;
  std::vector<std::vector<Term>> outgoing_edges_;
  /// Indexed by code and state.
  std::vector<std::vector<double>> log_emissions_;
  std::vector<std::uint32_t> score_column_;
};

}  // namespace vitgen::test
