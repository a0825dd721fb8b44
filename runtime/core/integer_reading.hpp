// The meaning of the integers in an array, for a model whose symbols are integers themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "runtime/core/text_options.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen {

/// With the symbols 1 to 6, the integer 3 is the symbol "4" as an `index` and "3" as a `value`.
enum class IntegerReading : std::uint8_t { automatic, index, value };

/// Returns the symbol that `number` denotes. `reading` must not be `automatic`.
std::optional<Symbol> find_integer_code(const Alphabet& alphabet, IntegerReading reading,
                                        double number);

/// Returns `index` unless the alphabet has ambiguous integers. Otherwise returns the reading that
/// `numbers` prove: some are valid only in that reading, and none only in the other. With
/// `options.unknown_code` nothing proves a reading, because any number is then valid in both.
/// Throws an Error that names both readings if neither is proved.
IntegerReading choose_integer_reading(const Alphabet& alphabet, std::span<const double> numbers,
                                      const TextOptions& options);

/// Describes the valid integers, as in "the model's symbols are 1 to 6".
std::string format_valid_integers(const Alphabet& alphabet, IntegerReading reading);

}  // namespace vitgen
