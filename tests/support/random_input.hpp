#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "generator/model/model.hpp"
#include "vitgen/contract.hpp"
#include "vitgen/sequence.hpp"

namespace vitgen::test {

enum class InputDistribution : std::uint8_t {
  /// Sampled along a path of the model. The probability is nonzero unless that path reaches a state
  /// that cannot emit, continue or end.
  sampled,
  /// Symbols or scores are uniformly distributed.
  uniform,
  /// Like `sampled`, but each symbol is an ambiguity code, or each off-path score is -inf, with
  /// probability 1/8.
  ambiguous,
};

/// A sequence that owns its storage: symbols, or per-step scores if `column_count` is nonzero.
struct TestSequence {
  std::vector<Symbol> symbols{};
  std::vector<double> scores{};
  std::size_t column_count = 0;

  operator Sequence() const {  // NOLINT(google-explicit-constructor): a vector of these is a Batch
    return column_count == 0 ? Sequence(symbols).view_as_codes()
                             : Sequence(scores.data(), scores.size() / column_count, column_count);
  }
};

/// Returns one sequence for each element of `lengths`.
std::vector<TestSequence> create_random_batch(
    const Model& model, const std::vector<std::size_t>& lengths, std::uint64_t seed,
    InputDistribution distribution = InputDistribution::sampled);

TestSequence create_random_input(const Model& model, std::size_t length, std::uint64_t seed,
                                 InputDistribution distribution = InputDistribution::sampled);

}  // namespace vitgen::test
