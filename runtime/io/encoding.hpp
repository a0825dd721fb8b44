#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/observation_codes.hpp"
#include "runtime/core/text_options.hpp"
#include "runtime/io/input_options.hpp"
#include "runtime/io/letter_translation.hpp"
#include "vitgen/alphabet.hpp"
#include "vitgen/distribution.hpp"
#include "vitgen/sequence.hpp"

namespace vitgen {

/// The maximum number of scores or features per step.
inline constexpr std::uint32_t kMaxColumnCount = 10'000'000;

/// Describes how a reader must encode observations for a given model.
struct Encoding {
  /// Must outlive the readers. The alphabet is empty for a model that reads scores or features.
  const Alphabet* alphabet = nullptr;
  /// The code for symbols that are not in the alphabet. If unset, such symbols are an error.
  std::optional<Symbol> unknown_code{};
  /// For scores and features: the number of columns read, and whether the input may have more.
  std::uint32_t column_count = 0;
  bool allows_extra_columns = false;
  /// Whether the columns are features, in which NaN is missing data, instead of log-likelihoods.
  bool reads_features = false;
  /// Empty, or the names that select the columns of a table with a header. Features must match
  /// them; scores are read by position if they do not.
  std::vector<std::string> column_names{};
  InputOptions options{};
  /// The distribution of the features, if it is known.
  DistributionType distribution_type = DistributionType::none;

  /// Creates the encoding for any model. `feature_names` is empty unless `distribution` has names.
  static Encoding create_for_model(const Alphabet& alphabet,
                                   std::span<const std::uint32_t> score_columns,
                                   const Distribution& distribution,
                                   std::vector<std::string> feature_names);

  /// `score_columns` is empty for a model with emissions.
  static Encoding create_for_model(const Alphabet& alphabet,
                                   std::span<const std::uint32_t> score_columns);

  /// `alphabet` must be empty. `names` is empty or has `feature_count` elements. A count of 0 must
  /// be replaced by `resolve_feature_columns`.
  static Encoding create_for_features(const Alphabet& alphabet, std::uint32_t feature_count,
                                      std::vector<std::string> names = {});

  /// Whether a step is a row of `column_count` doubles, either scores or features.
  [[nodiscard]] bool reads_scores() const { return alphabet->size() == 0; }
  [[nodiscard]] std::size_t get_step_bytes() const;
  /// Returns a view of the `length` steps that a RecordReader wrote to `steps`.
  [[nodiscard]] Sequence create_sequence_view(const std::byte* steps, std::size_t length) const;

  /// Returns nullopt unless every symbol is a single ASCII character.
  [[nodiscard]] std::optional<LetterTable> create_letter_table() const;
  /// Like `create_letter_table`, but separators are unknown letters. Text that this table
  /// translates completely has only that reading.
  [[nodiscard]] std::optional<LetterTable> create_unseparated_letter_table() const;

  [[nodiscard]] TextOptions get_text_options() const {
    return {unknown_code, options.split, options.drops_gaps, options.syntax};
  }
};

}  // namespace vitgen
