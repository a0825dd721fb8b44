#include "runtime/io/encoding.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/core/observations.hpp"

namespace vitgen {

Encoding Encoding::create_for_model(const Alphabet& alphabet,
                                    std::span<const std::uint32_t> score_columns) {
  if (score_columns.empty()) return {.alphabet = &alphabet};
  return {.alphabet = &alphabet,
          .column_count = std::ranges::max(score_columns) + 1,
          .allows_extra_columns = vitgen::has_custom_score_columns(score_columns)};
}

Encoding Encoding::create_for_model(const Alphabet& alphabet,
                                    std::span<const std::uint32_t> score_columns,
                                    const Distribution& distribution,
                                    std::vector<std::string> feature_names) {
  if (distribution.empty()) return create_for_model(alphabet, score_columns);
  Encoding encoding =
      create_for_features(alphabet, distribution.feature_count, std::move(feature_names));
  encoding.distribution_type = distribution.type;
  return encoding;
}

Encoding Encoding::create_for_features(const Alphabet& alphabet, std::uint32_t feature_count,
                                       std::vector<std::string> names) {
  return {.alphabet = &alphabet,
          .column_count = feature_count,
          .reads_features = true,
          .column_names = std::move(names)};
}

std::size_t Encoding::get_step_bytes() const {
  Graph graph;
  graph.code_count = alphabet->get_code_count();
  graph.column_count = column_count;
  return graph.get_step_bytes();
}

Sequence Encoding::create_sequence_view(const std::byte* steps, std::size_t length) const {
  if (reads_scores()) return {reinterpret_cast<const double*>(steps), length, column_count};
  const Sequence codes =
      get_step_bytes() == 1
          ? Sequence(std::span(reinterpret_cast<const std::uint8_t*>(steps), length))
          : Sequence(std::span(reinterpret_cast<const Symbol*>(steps), length));
  return codes.view_as_codes();
}

std::optional<LetterTable> Encoding::create_letter_table() const {
  if (!alphabet->has_single_character_symbols() || alphabet->get_code_count() > kSkipLetter)
    return std::nullopt;
  LetterTable table;
  table.fill(kUnknownLetter);
  std::vector<bool> has_letter(alphabet->get_code_count());
  for (std::size_t byte = 0; byte < 0x80; ++byte) {
    const auto c = static_cast<char>(byte);
    const auto code = alphabet->find_code({&c, 1});
    if (code && !alphabet->is_separator(c)) {
      table[byte] = static_cast<std::uint8_t>(*code);
      has_letter[*code] = true;
    } else if (alphabet->is_separator(c) || (options.drops_gaps && is_gap_character(c))) {
      table[byte] = kSkipLetter;
    }
  }
  if (alphabet->should_drop_trailing_stop()) table['*'] = kStopLetter;
  has_letter.resize(alphabet->size());
  return std::ranges::count(has_letter, false) == 0 ? std::optional(table) : std::nullopt;
}

std::optional<LetterTable> Encoding::create_unseparated_letter_table() const {
  std::optional<LetterTable> table = create_letter_table();
  if (!table || options.split == Split::fields) return std::nullopt;
  std::ranges::replace(*table, kSkipLetter, kUnknownLetter);
  return table;
}

}  // namespace vitgen
