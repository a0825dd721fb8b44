#include "python/src/symbol_encoding.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>
#include <utility>

#include "python/src/numpy.hpp"
#include "runtime/core/field_encoder.hpp"
#include "runtime/core/integer_reading.hpp"
#include "runtime/core/text_parser.hpp"

namespace vitgen::python {
namespace {

std::string_view get_text_view(nb::handle text) {
  if (PyBytes_Check(text.ptr())) {
    return {PyBytes_AS_STRING(text.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(text.ptr()))};
  }
  Py_ssize_t size = 0;
  const char* const data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) {
    const nb::python_error error;
    throw Error(fmt::format("the sequence is not valid text: {}", nb::str(error.value()).c_str()));
  }
  return {data, static_cast<std::size_t>(size)};
}

template <class Number>
double load_as(const void* element) {
  Number number{};
  std::memcpy(&number, element, sizeof number);
  return static_cast<double>(number);
}

double load_number(const Sequence& numbers, std::size_t step) {
  // In the order of Sequence::Type.
  static constexpr std::array kLoaders{
      load_as<std::uint8_t>, load_as<std::uint16_t>, load_as<std::uint32_t>, load_as<std::uint64_t>,
      load_as<std::int8_t>,  load_as<std::int16_t>,  load_as<std::int32_t>,  load_as<std::int64_t>,
      load_as<float>,        load_as<double>};
  return kLoaders[static_cast<std::size_t>(numbers.type)](numbers.get_subsequence(step, 1).data);
}

/// Encodes a `number` that is not a symbol in `reading`, or throws Error.
Symbol encode_other_number(const DecoderBinding& binding, double number, IntegerReading reading,
                           std::size_t step) {
  const Alphabet& alphabet = binding.decoder.alphabet();
  if (std::isnan(number)) return alphabet.get_missing_code();
  if (reading == IntegerReading::value) {
    // An alphabet that mixes numbers and other names has no index by value.
    if (const auto code = alphabet.find_code(fmt::format("{}", number))) return *code;
    if (binding.encoding.unknown_code) return *binding.encoding.unknown_code;
  } else if (number != std::trunc(number)) {
    throw Error(fmt::format("the symbol at index {} is {}; expected an integer", step, number));
  } else if (const double code = number - kSymbolSetFlag;
             code >= alphabet.size() && code < alphabet.get_code_count()) {
    return static_cast<Symbol>(code);
  }
  throw Error(fmt::format("step {}: the symbol {} is outside the alphabet; {}", step, number,
                          format_valid_integers(alphabet, reading)));
}

Symbol encode_number(const DecoderBinding& binding, double number, IntegerReading reading,
                     std::size_t step) {
  const auto code = std::isnan(number)
                        ? std::nullopt
                        : find_integer_code(binding.decoder.alphabet(), reading, number);
  return code ? *code : encode_other_number(binding, number, reading, step);
}

}  // namespace

std::optional<double> parse_number_object(nb::handle value) {
  PyObject* const object = value.ptr();
  if (value.is_none()) return std::numeric_limits<double>::quiet_NaN();
  const bool is_int = PyLong_Check(object);
  if (!is_int && !PyFloat_Check(object) && !PyArray_IsScalar(object, Floating) &&
      (!PyArray_IsScalar(object, Integer) || PyArray_IsScalar(object, Timedelta))) {
    return std::nullopt;
  }
  const double number = is_int ? PyLong_AsDouble(object) : PyFloat_AsDouble(object);
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  PyErr_Clear();  // An int beyond the range of double.
  return std::numeric_limits<double>::infinity();
}

std::optional<std::vector<std::uint8_t>> translate_letters(const DecoderBinding& binding,
                                                           nb::handle text) {
  if (!binding.letter_table) return std::nullopt;
  std::string_view bytes = get_text_view(text);
  if (bytes.ends_with('\n') && !binding.decoder.alphabet().find_letter_code('\n'))
    bytes.remove_suffix(1);
  std::vector<std::uint8_t> codes(bytes.size());
  const TranslationProgress progress =
      get_supported_translators().front()(*binding.letter_table, bytes, codes);
  // DNA or protein may span lines, but short lines may be fields such as NA.
  constexpr std::size_t kMinLineLength = 8;
  if (progress.bytes_read != bytes.size() ||
      progress.codes_written < kMinLineLength * progress.line_feed_count)
    return std::nullopt;
  codes.resize(progress.codes_written);
  return codes;
}

std::vector<Symbol> encode_text(const DecoderBinding& binding, nb::handle text) {
  return vitgen::encode_text(binding.decoder.alphabet(), get_text_view(text),
                             binding.encoding.get_text_options());
}

std::optional<std::vector<Symbol>> encode_tokens(const DecoderBinding& binding,
                                                 std::span<PyObject* const> tokens) {
  const Alphabet& alphabet = binding.decoder.alphabet();
  const FieldEncoder encoder(alphabet, binding.encoding.get_text_options());
  const IntegerReading reading = binding.encoding.options.integers == IntegerReading::index
                                     ? IntegerReading::index
                                     : IntegerReading::value;
  std::vector<Symbol> codes;
  codes.reserve(tokens.size());
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (!is_text(tokens[index])) {
      const std::optional<double> number = parse_number_object(tokens[index]);
      if (!number) return std::nullopt;
      codes.push_back(encode_number(binding, *number, reading, index));
      continue;
    }
    const std::string_view token = get_text_view(tokens[index]);
    const bool is_last = index + 1 == tokens.size();
    if (const auto code = encoder.find_code(token)) {
      codes.push_back(*code);
    } else if (encoder.is_dropped_gap(token) ||
               (is_last && token == "*" && alphabet.should_drop_trailing_stop())) {
      continue;
    } else if (binding.encoding.unknown_code &&
               encoder.classify_field(token) == FieldKind::missing) {
      // A list marks missing data with None, so a token such as "NA" is an ordinary unknown one.
      codes.push_back(*binding.encoding.unknown_code);
    } else {
      codes.push_back(encoder.encode_unknown_field(token, index));
    }
  }
  return codes;
}

std::vector<Symbol> encode_numbers(const DecoderBinding& binding, const Sequence& numbers,
                                   IntegerReading reading) {
  std::vector<Symbol> codes(numbers.length);
  for (std::size_t step = 0; step < numbers.length; ++step)
    codes[step] = encode_number(binding, load_number(numbers, step), reading, step);
  return codes;
}

IntegerReading infer_integer_reading(const DecoderBinding& binding,
                                     std::span<const Sequence> sequences) {
  // Repetitions are removed only among numbers from 0 to 255, where that needs no hash table.
  std::array<bool, 256> is_listed{};
  std::vector<double> listed_numbers;
  for (const Sequence& numbers : sequences) {
    for (std::size_t step = 0; step < numbers.length; ++step) {
      const double number = load_number(numbers, step);
      const bool is_byte =
          number >= 0 && number < 256 && number == static_cast<std::uint8_t>(number);
      if (is_byte ? !std::exchange(is_listed[static_cast<std::uint8_t>(number)], true)
                  : !std::isnan(number))
        listed_numbers.push_back(number);
    }
  }
  return choose_integer_reading(binding.decoder.alphabet(), listed_numbers,
                                binding.encoding.get_text_options());
}

}  // namespace vitgen::python
