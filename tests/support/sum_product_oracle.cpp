#include "tests/support/sum_product_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "vitgen/alphabet.hpp"

namespace vitgen::test {
namespace {

constexpr double kLogZero = -std::numeric_limits<double>::infinity();

double compute_log_sum_exp(std::span<const double> values) {
  const double max_value = values.empty() ? kLogZero : std::ranges::max(values);
  if (max_value == kLogZero) return kLogZero;
  double sum = 0;
  for (const double value : values) sum += std::exp(value - max_value);
  return max_value + std::log(sum);
}

/// Subtracts the lse of `row` from each element, and returns it.
double normalize_row(std::span<double> row) {
  const double max_value = std::ranges::max(row);
  if (max_value == kLogZero) return kLogZero;
  // The maximum is subtracted first and exactly, because it can be as large as 1e8.
  for (double& value : row) value -= max_value;
  const double log_sum = compute_log_sum_exp(row);
  for (double& value : row) value -= log_sum;
  return max_value + log_sum;
}

/// Adds `terms` to `row`, normalizes the sums and returns their log-normalizer. The sums are formed
/// in long double, so a term of 1e8 does not round away the low digits of `row`.
long double add_and_normalize(std::span<double> row, std::span<const double> terms) {
  long double max_sum = kLogZero;
  for (std::size_t i = 0; i < row.size(); ++i)
    max_sum = std::max(max_sum, static_cast<long double>(row[i]) + terms[i]);
  if (max_sum == kLogZero) return kLogZero;
  for (std::size_t i = 0; i < row.size(); ++i)
    row[i] = static_cast<double>(terms[i] - max_sum + row[i]);
  return max_sum + normalize_row(row);
}

}  // namespace

SumProductOracle::SumProductOracle(const Model& model)
    : incoming_edges_(model.states.size()),
      outgoing_edges_(model.states.size()),
      score_column_(model.score_column) {
  for (const double weight : model.start) log_start_.push_back(model.get_log_probability(weight));
  for (const double weight : model.end) log_end_.push_back(model.get_log_probability(weight));
  for (const auto& [from, to, weight] : model.edges) {
    incoming_edges_[to].push_back({from, model.get_log_probability(weight)});
    outgoing_edges_[from].push_back({to, model.get_log_probability(weight)});
  }
  const Alphabet alphabet(model.alphabet);
  log_emissions_.assign(alphabet.get_code_count(), std::vector(model.states.size(), kLogZero));
  for (const auto& [state, symbol, weight] : model.emissions)
    log_emissions_[symbol][state] = model.get_log_probability(weight);
  for (Symbol code = alphabet.size(); code < alphabet.get_code_count(); ++code) {
    const std::vector<Symbol> members = alphabet.get_members(code);
    for (State state = 0; state < model.states.size(); ++state) {
      std::vector<double> terms(members.size());
      std::ranges::transform(members, terms.begin(),
                             [&](Symbol member) { return log_emissions_[member][state]; });
      log_emissions_[code][state] = compute_log_sum_exp(terms);
    }
  }
}

std::vector<double> SumProductOracle::get_log_emissions(const TestSequence& input,
                                                        std::size_t step) const {
  if (score_column_.empty()) return log_emissions_.at(input.symbols[step]);
  std::vector<double> row(score_column_.size());
  for (State state = 0; state < row.size(); ++state)
    row[state] = input.scores[(step * input.column_count) + score_column_[state]];
  return row;
}

std::vector<double> SumProductOracle::propagate_row(const std::vector<std::vector<Term>>& terms,
                                                    std::span<const double> row) {
  std::vector<double> result(row.size());
  std::vector<double> values;
  values.reserve(row.size());
  for (State state = 0; state < row.size(); ++state) {
    values.clear();
    for (const Term& term : terms[state]) values.push_back(row[term.state] + term.log_weight);
    result[state] = compute_log_sum_exp(values);
  }
  return result;
}

ExpectedPosteriors SumProductOracle::compute_posteriors(const TestSequence& input) const {
  const std::size_t length = Sequence(input).length;
  const std::size_t state_count = log_start_.size();
  ExpectedPosteriors result;
  if (length == 0) return result;

  std::vector<double> forward_rows;
  std::vector<double> row = log_start_;
  long double log_likelihood = 0;
  for (std::size_t step = 0; step <= length; ++step) {
    if (step > 0 && step < length) row = propagate_row(incoming_edges_, row);
    const long double log_normalizer =
        add_and_normalize(row, step < length ? get_log_emissions(input, step) : log_end_);
    if (log_normalizer == kLogZero) return {{.log_prob = kLogZero, .died_at = step}};
    log_likelihood += log_normalizer;
    result.magnitude += static_cast<double>(std::abs(log_normalizer));
    if (step < length) forward_rows.insert(forward_rows.end(), row.begin(), row.end());
  }
  result.log_prob = static_cast<double>(log_likelihood);

  row = log_end_;
  for (std::size_t step = length; step-- > 0;) {
    const std::span posteriors = std::span(forward_rows).subspan(step * state_count, state_count);
    add_and_normalize(posteriors, row);
    for (double& value : posteriors) value = std::exp(value);
    add_and_normalize(row, get_log_emissions(input, step));
    row = propagate_row(outgoing_edges_, row);
  }
  result.probabilities = std::move(forward_rows);
  return result;
}

}  // namespace vitgen::test
