#include "tests/support/random_input.hpp"

#include <algorithm>
#include <limits>
#include <string_view>

#include "tests/support/random.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen::test {
namespace {

constexpr double kAmbiguityProbability = 0.125;

/// Samples weighted outcomes. If there are none, it samples uniformly from [0, fallback_count).
class CategoricalSampler {
 public:
  void add_outcome(std::uint32_t outcome, double weight) {
    if (weight == 0) return;
    outcomes_.push_back(outcome);
    cumulative_weights_.push_back(weight +
                                  (cumulative_weights_.empty() ? 0 : cumulative_weights_.back()));
  }

  std::uint32_t sample_outcome(Random& random, std::size_t fallback_count) const {
    if (outcomes_.empty()) return random.sample_index(fallback_count);
    const auto found = std::ranges::lower_bound(
        cumulative_weights_, random.sample_unit_interval() * cumulative_weights_.back());
    return outcomes_[found - cumulative_weights_.begin()];
  }

 private:
  std::vector<std::uint32_t> outcomes_;
  std::vector<double> cumulative_weights_;
};

class PathSampler {
 public:
  PathSampler(const Model& model, std::uint64_t seed, InputDistribution distribution)
      : model_(&model),
        random_(seed),
        distribution_(distribution),
        transition_samplers_(model.states.size()),
        emission_samplers_(transition_samplers_) {
    code_count_ = Alphabet(model.alphabet).get_code_count();
    if (model.reads_scores()) column_count_ = std::ranges::max(model.score_column) + 1;
    for (State state = 0; state < transition_samplers_.size(); ++state)
      start_sampler_.add_outcome(state, model.start[state]);
    for (const auto& edge : model.edges)
      transition_samplers_[edge.from].add_outcome(edge.to, edge.probability);
    for (const auto& entry : model.emissions)
      emission_samplers_[entry.state].add_outcome(entry.symbol, entry.probability);
  }

  TestSequence sample_sequence(std::size_t length) {
    TestSequence input{.column_count = column_count_};
    const CategoricalSampler* state_sampler = &start_sampler_;
    for (std::size_t step = 0; step < length; ++step) {
      const State state = state_sampler->sample_outcome(random_, transition_samplers_.size());
      if (column_count_ == 0) input.symbols.push_back(sample_symbol(state));
      for (std::size_t column = 0; column < column_count_; ++column) {
        input.scores.push_back(sample_score(column == model_->score_column[state]));
      }
      state_sampler = &transition_samplers_[state];
    }
    return input;
  }

 private:
  bool should_insert_ambiguity() {
    return distribution_ == InputDistribution::ambiguous &&
           random_.sample_bernoulli(kAmbiguityProbability);
  }

  Symbol sample_symbol(State state) {
    const auto symbol_count = static_cast<std::uint32_t>(model_->alphabet.size());
    if (distribution_ == InputDistribution::uniform) return random_.sample_index(symbol_count);
    if (code_count_ > symbol_count && should_insert_ambiguity())
      return symbol_count + random_.sample_index(code_count_ - symbol_count);
    return emission_samplers_[state].sample_outcome(random_, symbol_count);
  }

  /// Some scores are positive, as log-densities can be.
  double sample_score(bool is_on_path) {
    if (is_on_path && distribution_ != InputDistribution::uniform)
      return 1 - 3 * random_.sample_unit_interval();
    return should_insert_ambiguity() ? -std::numeric_limits<double>::infinity()
                                     : 1 - 9 * random_.sample_unit_interval();
  }

  const Model* model_;
  Random random_;
  InputDistribution distribution_;
  std::uint32_t code_count_ = 0;
  std::size_t column_count_ = 0;
  CategoricalSampler start_sampler_;
  std::vector<CategoricalSampler> transition_samplers_;
  std::vector<CategoricalSampler> emission_samplers_;
};

}  // namespace

std::vector<TestSequence> create_random_batch(const Model& model,
                                              const std::vector<std::size_t>& lengths,
                                              std::uint64_t seed, InputDistribution distribution) {
  PathSampler sampler(model, seed, distribution);
  std::vector<TestSequence> batch;
  batch.reserve(lengths.size());
  for (const std::size_t length : lengths) batch.push_back(sampler.sample_sequence(length));
  return batch;
}

TestSequence create_random_input(const Model& model, std::size_t length, std::uint64_t seed,
                                 InputDistribution distribution) {
  return PathSampler(model, seed, distribution).sample_sequence(length);
}

}  // namespace vitgen::test
