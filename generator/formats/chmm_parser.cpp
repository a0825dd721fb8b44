// Parser for the `.chmm` format of Tyulyandin, Berezun and Grigorev: the state count N; a count and
// that many `state p` start pairs; the symbol count K; N rows of K emissions; a count and that many
// `from to p` edges.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "generator/formats/model_parsers.hpp"
#include "generator/model/limits.hpp"
#include "generator/model/validation.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen {
namespace {

class ChmmTokenReader {
 public:
  explicit ChmmTokenReader(ByteSource& source) : source_(source) {}

  /// Reads an element count, and checks it against `limit` and the remaining file size.
  std::uint32_t read_count(std::string_view description, const SizeLimit& limit,
                           std::uint64_t tokens_per_element) {
    const std::uint64_t value = source_.read_unsigned_integer(description);
    if (value > limit.max_count) source_.throw_error(limit.format_exceeded_message());
    if (2 * value * tokens_per_element > source_.get_remaining_size().value_or(UINT64_MAX)) {
      source_.throw_error(fmt::format(
          "{} is {}, which exceeds the file size; the file may be truncated", description, value));
    }
    return static_cast<std::uint32_t>(value);
  }

  std::uint32_t read_state_index(std::uint32_t state_count) {
    const std::uint64_t value = source_.read_unsigned_integer("a state index");
    if (value >= state_count) {
      source_.throw_error(
          fmt::format("state index {} is out of range; expected 0 to {}", value, state_count - 1));
    }
    return static_cast<std::uint32_t>(value);
  }

  double read_probability() {
    return parse_probability(source_.require_token("a probability"), source_);
  }

 private:
  ByteSource& source_;
};

/// Sorts `entries` and keeps the first of those with equal endpoints, as the authors' program does.
/// Returns the number removed.
std::size_t remove_duplicate_edges(std::vector<Model::Edge>& entries) {
  const auto get_endpoints = [](const Model::Edge& edge) { return std::pair(edge.from, edge.to); };
  std::ranges::stable_sort(entries, {}, get_endpoints);
  const auto duplicates = std::ranges::unique(entries, {}, get_endpoints);
  const std::size_t count = duplicates.size();
  entries.resize(entries.size() - count);
  return count;
}

}  // namespace

double parse_probability(std::string_view token, const ByteSource& source) {
  if (token.size() > 1 && token[0] == '+') token.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
  const bool is_underflow = error == std::errc::result_out_of_range && token[0] != '-' &&
                            (token.contains('-') || token.starts_with("0.0"));
  if (end != token.data() + token.size() || (error != std::errc{} && !is_underflow)) {
    const bool has_comma = token.contains(',');
    source.throw_unexpected_token(
        has_comma ? "a probability with a decimal point" : "a probability", token);
  }
  if (is_underflow) source.throw_error(format_underflowing_probability(token));
  if (!is_valid_weight(value)) source.throw_error(format_invalid_probability(value));
  return value;
}

std::vector<std::string> create_chmm_alphabet(std::size_t symbol_count) {
  for (const std::string_view letters : {Alphabet::kBases, Alphabet::kResidues}) {
    if (letters.size() != symbol_count) continue;
    std::vector<std::string> names;
    for (const char letter : letters) names.emplace_back(1, letter);
    return names;
  }
  return create_numbered_names(symbol_count);
}

Model parse_chmm(ByteSource& source, const WarningHandler& warn) {
  ChmmTokenReader reader(source);
  Model model;
  const std::uint32_t state_count = reader.read_count("the number of states", kStateLimit, 1);
  if (state_count == 0) source.throw_error("the model has no states");

  std::vector<Model::Edge> start_entries;
  for (auto remaining_count = reader.read_count("the number of start states", kStateLimit, 2);
       remaining_count > 0; --remaining_count) {
    start_entries.push_back({0, reader.read_state_index(state_count), reader.read_probability()});
  }

  const std::uint32_t symbol_count =
      reader.read_count("the number of symbols", kSymbolLimit, state_count);
  if (symbol_count == 0) source.throw_error("the model has no symbols");
  for (std::uint32_t state = 0; state < state_count; ++state) {
    for (std::uint32_t symbol = 0; symbol < symbol_count; ++symbol) {
      const double probability = reader.read_probability();
      if (probability > 0) model.emissions.push_back({state, symbol, probability});
    }
    if (model.emissions.size() > kEmissionLimit.max_count)
      source.throw_error(kEmissionLimit.format_exceeded_message());
  }

  for (auto remaining_count = reader.read_count("the number of edges", kEdgeLimit, 3);
       remaining_count > 0; --remaining_count) {
    model.edges.push_back({reader.read_state_index(state_count),
                           reader.read_state_index(state_count), reader.read_probability()});
  }
  if (source.skip_whitespace())
    source.throw_error("unexpected data after the last edge; check the number of edges");

  if (const std::size_t count = remove_duplicate_edges(start_entries); count > 0) {
    warn(fmt::format("{} start states are duplicates; the first occurrence is used", count));
  }
  if (const std::size_t count = remove_duplicate_edges(model.edges); count > 0) {
    warn(fmt::format("{} edges are duplicates; the first occurrence is used", count));
  }
  model.start.resize(state_count);
  for (const Model::Edge& start : start_entries) model.start[start.to] = start.probability;
  model.alphabet = create_chmm_alphabet(symbol_count);
  return model;
}

}  // namespace vitgen
