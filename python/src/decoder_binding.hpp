#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>

#include "runtime/io/encoding.hpp"
#include "vitgen/decoder.hpp"

namespace vitgen::python {

struct InputArguments {
  /// The symbol to substitute for input that is not in the alphabet, or "missing".
  std::optional<std::string> unknown{};
  InputOptions options{};
};

/// The object behind Python's Decoder: a decoder, and the data that converting its input needs.
struct DecoderBinding {
  DecoderBinding(Decoder source, nanobind::object input_converter, const InputArguments& arguments);

  Decoder decoder;
  Encoding encoding;
  /// The lookup table for SIMD translation, if every symbol is a single letter.
  std::optional<LetterTable> letter_table;
  /// `automatic` only if the alphabet has ambiguous integers.
  IntegerReading integer_reading;

  /// A vitgen._inputs.InputConverter.
  nanobind::object converter;
  /// vitgen._arrays.SymbolIndices, the type of arrays that are always read as indices.
  nanobind::object index_array_type;
  /// Whether `converter` computes per-step scores from the input, so that no input may bypass it.
  bool has_scorer = false;
};

}  // namespace vitgen::python
