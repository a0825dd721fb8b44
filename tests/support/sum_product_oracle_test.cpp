// Checks the sum-product oracle against the definition: a sum over every path.
#include "tests/support/sum_product_oracle.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/support/random_model.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen::test {
namespace {

/// Its exponent range holds any product of 15 float64 probabilities.
using Real = long double;

struct PathSums {
  Real total = 0;
  /// T x N: the sum over the paths that are in a state at a step.
  std::vector<Real> state_totals;
};

class PathEnumerator {
 public:
  PathEnumerator(const Model& model, const TestSequence& input)
      : model_(model), length_(Sequence(input).length), state_count_(model.states.size()) {
    const Alphabet alphabet(model.alphabet);
    emissions_.resize(length_ * state_count_);
    for (std::size_t step = 0; step < length_; ++step) {
      Real* const row = &emissions_[step * state_count_];
      for (State state = 0; state < model.score_column.size(); ++state)
        row[state] =
            std::exp(Real{input.scores[step * input.column_count + model.score_column[state]]});
      if (model.reads_scores()) continue;
      const std::vector<Symbol> members = alphabet.get_members(input.symbols[step]);
      for (const auto& [state, symbol, probability] : model.emissions)
        row[state] += std::ranges::binary_search(members, symbol) ? probability : 0;
    }
    sums_.state_totals.resize(emissions_.size());
    for (State state = 0; state < state_count_; ++state) extend_path(state, model.start[state]);
  }

  [[nodiscard]] const PathSums& get_sums() const { return sums_; }

 private:
  void extend_path(State state, Real probability) {
    probability *= emissions_[(path_.size() * state_count_) + state];
    path_.push_back(state);
    if (path_.size() == length_) {
      probability *= model_.end[state];
      sums_.total += probability;
      for (std::size_t step = 0; step < length_; ++step)
        sums_.state_totals[(step * state_count_) + path_[step]] += probability;
    } else {
      for (const Model::Edge& edge : model_.edges) {
        if (edge.from == state) extend_path(edge.to, probability * edge.probability);
      }
    }
    path_.pop_back();
  }

  const Model& model_;
  std::size_t length_;
  std::size_t state_count_;
  std::vector<Real> emissions_;
  std::vector<State> path_;
  PathSums sums_;
};

TEST(SumProductOracle, MatchesEnumerationOfAllPaths) {
  std::size_t impossible_count = 0;
  for (const ModelParameters& parameters : create_parameter_sets({1, 2, 3, 4}, 11)) {
    SCOPED_TRACE(parameters);
    const Model model = create_random_model(parameters);
    const SumProductOracle oracle(model);
    for (const TestSequence& input :
         create_random_batch(model, {1, 2, 5}, parameters.seed, InputDistribution::ambiguous)) {
      const PathSums sums = PathEnumerator(model, input).get_sums();
      const ExpectedPosteriors actual = oracle.compute_posteriors(input);
      ASSERT_EQ(actual.died_at.has_value(), sums.total == 0);
      if (actual.died_at) {
        ++impossible_count;
        ASSERT_EQ(actual.log_prob, -INFINITY);
        continue;
      }
      ASSERT_NEAR(actual.log_prob, std::log(sums.total), 1e-14 * (1 + actual.magnitude));
      ASSERT_EQ(actual.probabilities.size(), sums.state_totals.size());
      for (std::size_t i = 0; i < sums.state_totals.size(); ++i)
        ASSERT_NEAR(actual.probabilities[i], sums.state_totals[i] / sums.total, 1e-12);
    }
  }
  EXPECT_GT(impossible_count, 0);
}

}  // namespace
}  // namespace vitgen::test
