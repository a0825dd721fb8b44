// Converts text, tokens and numbers to the codes of a decoder's alphabet.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "python/src/decoder_binding.hpp"

namespace vitgen::python {

/// Whether `value` is a str or bytes.
inline bool is_text(nanobind::handle value) {
  return PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr());
}

/// Returns the value of an int, a float or a real NumPy scalar, or NaN for None.
std::optional<double> parse_number_object(nanobind::handle value);

/// Translates `text` with SIMD. Returns nullopt if it needs the full rules of `encode_text`.
std::optional<std::vector<std::uint8_t>> translate_letters(const DecoderBinding& binding,
                                                           nanobind::handle text);

std::vector<Symbol> encode_text(const DecoderBinding& binding, nanobind::handle text);

/// Returns nullopt unless each of `tokens` is text, a number or None. None and NaN are missing
/// data. A number among text is a symbol's value, unless integers="index" was passed.
std::optional<std::vector<Symbol>> encode_tokens(const DecoderBinding& binding,
                                                 std::span<PyObject* const> tokens);

/// `numbers` has any element type, and NaN is missing data. `reading` is `index` or `value`.
std::vector<Symbol> encode_numbers(const DecoderBinding& binding, const Sequence& numbers,
                                   IntegerReading reading);

/// Applies `choose_integer_reading` to the numbers of all `sequences` together.
IntegerReading infer_integer_reading(const DecoderBinding& binding,
                                     std::span<const Sequence> sequences);

}  // namespace vitgen::python
