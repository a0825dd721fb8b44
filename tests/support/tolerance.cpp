#include "tests/support/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace vitgen::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;
using testing::PrintToString;

AssertionResult is_within_tolerance(double actual, double expected, double tolerance) {
  if (actual == expected || (std::isfinite(expected) && std::abs(actual - expected) <= tolerance)) {
    return AssertionSuccess();
  }
  return AssertionFailure() << actual << " is not within " << tolerance << " of " << expected;
}

double compute_path_tolerance(PathErrorBound bound, double magnitude) {
  return (bound == PathErrorBound::typical ? 1e-7 : 4e-6) * magnitude + 1e-3;
}

}  // namespace

AssertionResult is_score_close(double actual, double expected, double magnitude) {
  return is_within_tolerance(actual, expected, 2e-6 * magnitude + 1e-4);
}

AssertionResult is_result_close(const Oracle& oracle, const ExpectedResult& expected,
                                const Result& actual) {
  if (auto comparison = is_score_close(actual.log_prob, expected.log_prob, expected.magnitude);
      !comparison) {
    return comparison << " (log_prob)";
  }
  if (actual.died_at != expected.died_at) {
    return AssertionFailure() << "died_at is " << PrintToString(actual.died_at) << ", expected "
                              << PrintToString(expected.died_at);
  }
  if (actual.last_state == expected.last_state) return AssertionSuccess();
  if (expected.last_state == kNoState || actual.last_state >= expected.costs.size()) {
    return AssertionFailure() << "last_state is " << actual.last_state << ", expected "
                              << expected.last_state;
  }
  const double last_state_log_prob = std::log(oracle.get_model().end[actual.last_state]) -
                                     expected.costs[actual.last_state] * std::numbers::ln2;
  return is_within_tolerance(last_state_log_prob, expected.log_prob,
                             compute_path_tolerance(PathErrorBound::worst_case, expected.magnitude))
         << " (the best path to last state " << actual.last_state << ")";
}

AssertionResult are_costs_close(const ExpectedResult& expected, std::span<const double> actual) {
  if (actual.size() != expected.costs.size()) {
    return AssertionFailure() << actual.size() << " costs for " << expected.costs.size()
                              << " states";
  }
  for (std::size_t state = 0; state < actual.size(); ++state) {
    auto comparison =
        is_score_close(actual[state], expected.costs[state], expected.cost_magnitudes[state]);
    if (!comparison) return comparison << " (the cost of state " << state << ")";
  }
  return AssertionSuccess();
}

AssertionResult is_path_close(const Oracle& oracle, Sequence sequence,
                              const ExpectedResult& expected, std::span<const State> path,
                              PathErrorBound bound) {
  const std::size_t expected_length = expected.died_at ? 0 : sequence.length;
  if (path.size() != expected_length) {
    return AssertionFailure() << "the path has " << path.size() << " states, expected "
                              << expected_length;
  }
  if (path.empty()) return AssertionSuccess();
  if (const auto max_state = std::ranges::max_element(path); *max_state >= expected.costs.size()) {
    return AssertionFailure() << "out-of-range state " << *max_state << " at step "
                              << max_state - path.begin();
  }
  return is_within_tolerance(oracle.score_path(sequence, path).log_prob, expected.log_prob,
                             compute_path_tolerance(bound, expected.magnitude))
         << " (the path, re-scored)";
}

AssertionResult is_within_error_bound(const Oracle& oracle, Sequence sequence,
                                      const Decoding& actual, PathErrorBound bound) {
  const ExpectedResult expected = oracle.score_sequence(sequence);
  if (auto comparison = is_result_close(oracle, expected, actual); !comparison) return comparison;
  if (!actual.path.empty() && actual.path.back() != actual.last_state) {
    return AssertionFailure() << "the path ends in " << actual.path.back() << ", not in last state "
                              << actual.last_state;
  }
  return is_path_close(oracle, sequence, expected, actual.path, bound);
}

}  // namespace vitgen::test
