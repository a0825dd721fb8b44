// The entry point of input conversion: every call obtains its Sequence views here.
//
// Canonical inputs are read directly: text, lists of tokens, numbers or rows of numbers, and plain
// NumPy arrays of the expected shape. vitgen._inputs.InputConverter converts every other object to
// one of those.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "python/src/decoder_binding.hpp"

namespace vitgen::python {

/// Views of a call's input, with the storage that they reference. Arrays of any stride are read
/// without a copy, unless the runtime does not support their element type. The GIL must be held
/// during construction and destruction.
class SequenceViews {
 public:
  /// One sequence.
  SequenceViews(const DecoderBinding& binding, nanobind::handle sequence);
  /// A batch: a collection of sequences or, if `lengths` is not None, concatenated or padded ones.
  SequenceViews(const DecoderBinding& binding, nanobind::handle sequences,
                nanobind::handle lengths);

  [[nodiscard]] std::span<const Sequence> get_sequences() const { return sequences_; }

 private:
  void add_sequence(nanobind::handle sequence);
  /// Returns false unless `sequence` is canonical. `is_converted` waives the check of the column
  /// count, which the runtime repeats.
  bool try_add_canonical(nanobind::handle sequence, bool is_converted);
  bool try_add_matrix(nanobind::handle array, bool is_converted);
  bool try_add_nested_list(nanobind::handle list);
  bool try_add_symbol_array(nanobind::handle array);
  bool try_add_list(nanobind::handle list);
  void add_text(nanobind::handle text);
  /// Adds `numbers`, or defers that until `resolve_numbers` if `reading` is `automatic`.
  void add_numbers(const Sequence& numbers, IntegerReading reading);
  Sequence interpret_numbers(const Sequence& numbers, IntegerReading reading);
  /// Infers one reading for all deferred sequences, and applies it.
  void resolve_numbers();

  const DecoderBinding* binding_;
  std::vector<Sequence> sequences_;
  /// The indices in `sequences_` of the views that await `resolve_numbers`.
  std::vector<std::size_t> deferred_indices_;
  std::vector<nanobind::object> arrays_;
  std::vector<std::vector<double>> numbers_;
  std::vector<std::vector<Symbol>> codes_;
  std::vector<std::vector<std::uint8_t>> byte_codes_;
};

/// Splits `concatenated` into consecutive subsequences. `lengths` is a one-dimensional integer
/// array, which must sum to its length.
std::vector<Sequence> split_by_lengths(const Sequence& concatenated, nanobind::handle lengths);

/// Returns the log-probabilities, the concatenated paths, and the offset of each path.
nanobind::tuple decode_sequences(const Decoder& decoder, std::span<const Sequence> sequences);

}  // namespace vitgen::python
