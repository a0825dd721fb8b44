#include "runtime/core/integer_reading.hpp"

#include <algorithm>

#include "runtime/support/assert.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// Formats the symbols as "1 to 6" if they are consecutive integers, and as a list otherwise.
std::string format_symbol_values(const Alphabet& alphabet) {
  constexpr Symbol kMaxListedCount = 8;
  const auto first_value = parse_number<std::int32_t>(alphabet.get_symbol_name(0));
  Symbol run_length = 0;
  while (first_value && run_length < alphabet.size() &&
         alphabet.find_code_by_value(static_cast<double>(*first_value) + run_length))
    ++run_length;
  if (run_length == alphabet.size() && run_length > 1) {
    return std::to_string(*first_value) + " to " +
           std::to_string(std::int64_t{*first_value} + run_length - 1);
  }
  std::string text;
  for (Symbol symbol = 0; symbol < std::min(alphabet.size(), kMaxListedCount); ++symbol)
    text += (symbol == 0 ? "" : ", ") + quote_text(alphabet.get_symbol_name(symbol));
  return text + (alphabet.size() > kMaxListedCount ? "..." : "");
}

}  // namespace

std::optional<Symbol> find_integer_code(const Alphabet& alphabet, IntegerReading reading,
                                        double number) {
  VITGEN_ASSERT(reading != IntegerReading::automatic);
  if (reading == IntegerReading::value) return alphabet.find_code_by_value(number);
  if (number >= 0 && number < alphabet.size() && static_cast<Symbol>(number) == number)
    return static_cast<Symbol>(number);
  return std::nullopt;
}

IntegerReading choose_integer_reading(const Alphabet& alphabet, std::span<const double> numbers,
                                      const TextOptions& options) {
  if (!alphabet.has_ambiguous_integers()) return IntegerReading::index;
  bool has_index_only = false;
  bool has_value_only = false;
  bool has_conflict = false;
  for (const double number : numbers) {
    const auto index_code = find_integer_code(alphabet, IntegerReading::index, number);
    const auto value_code = alphabet.find_code_by_value(number);
    has_index_only |= index_code && !value_code;
    has_value_only |= value_code && !index_code;
    has_conflict |= index_code != value_code;
  }
  if (!has_conflict) return IntegerReading::index;
  if (has_index_only != has_value_only && !options.unknown_code)
    return has_index_only ? IntegerReading::index : IntegerReading::value;
  throw Error(
      "the integers have two readings; pass " + format_option(options.syntax, "integers", "value") +
      " if they are the symbols themselves (" + format_symbol_values(alphabet) + "), or " +
      format_option(options.syntax, "integers", "index") +
      " if they are indices into the alphabet (0 to " + std::to_string(alphabet.size() - 1) + ")");
}

std::string format_valid_integers(const Alphabet& alphabet, IntegerReading reading) {
  return reading == IntegerReading::value
             ? "the model's symbols are " + format_symbol_values(alphabet)
             : "the model's symbols are numbered from 0 to " + std::to_string(alphabet.size() - 1);
}

}  // namespace vitgen
