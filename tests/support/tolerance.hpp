// The documented error bound as assertions. S is the sum of the absolute costs along the best path.
//   EXPECT_TRUE(is_within_error_bound(oracle, input, decoding));
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <span>

#include "tests/support/oracle.hpp"

namespace vitgen::test {

/// The maximum amount by which a path's log-probability may be below the optimum.
enum class PathErrorBound : std::uint8_t {
  typical,     ///< 1e-7 S + 1e-3, for real and sampled input.
  worst_case,  ///< 4e-6 S + 1e-3, for near-ties over long repeats.
};

/// Succeeds if |actual - expected| <= 2e-6 * magnitude + 1e-4, or both are the same infinity.
testing::AssertionResult is_score_close(double actual, double expected, double magnitude);

/// Succeeds if `log_prob` is close, `died_at` equals the oracle's, and the best path that ends in
/// `last_state` is within the worst-case bound of the optimum.
testing::AssertionResult is_result_close(const Oracle& oracle, const ExpectedResult& expected,
                                         const Result& actual);

testing::AssertionResult are_costs_close(const ExpectedResult& expected,
                                         std::span<const double> actual);

/// Succeeds if `path`, rescored in float64, is within `bound` of the optimum. For an impossible
/// sequence, `path` must be empty.
testing::AssertionResult is_path_close(const Oracle& oracle, Sequence sequence,
                                       const ExpectedResult& expected, std::span<const State> path,
                                       PathErrorBound bound = PathErrorBound::typical);

/// Combines `is_result_close` and `is_path_close`, and checks that the path ends in `last_state`.
testing::AssertionResult is_within_error_bound(const Oracle& oracle, Sequence sequence,
                                               const Decoding& actual,
                                               PathErrorBound bound = PathErrorBound::typical);

}  // namespace vitgen::test
