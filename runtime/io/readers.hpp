// Format detection and reader factories for observation sequences.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "runtime/io/encoding.hpp"
#include "runtime/io/record_reader.hpp"

namespace vitgen {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// `fasta` includes FASTQ.
enum class InputFormat : std::uint8_t { automatic, fasta, ess, text, npy, table, chromhmm };

/// Returns `automatic` if `extension` does not determine the format, as with `.txt`.
InputFormat get_format_for_extension(std::string_view extension);

/// Detects the format from the first bytes and the file extension. Throws an Error that names the
/// format if vitgen does not read it, or both readings if the file has two.
InputFormat detect_format(ByteSource& source, const Encoding& encoding);

/// Creates a reader for `format`, which is detected if it is `automatic`.
std::unique_ptr<RecordReader> open_record_reader(ByteSource source, const Encoding& encoding,
                                                 InputFormat format = InputFormat::automatic);

/// For features whose number no model gives: sets `column_count` and `column_names` from the table
/// or array at the start of `source`. Consumes nothing but a byte-order mark.
void resolve_feature_columns(ByteSource& source, Encoding& encoding);

/// Reads one sequence per line.
std::unique_ptr<RecordReader> create_text_reader(ByteSource source, const Encoding& encoding);
/// Reads a table with one step per row: a symbol, or a row of scores or features.
std::unique_ptr<RecordReader> create_table_reader(ByteSource source, const Encoding& encoding);
/// Reads a sequence count, then each sequence's index, length and symbol indices.
std::unique_ptr<RecordReader> create_ess_reader(ByteSource source, const Encoding& encoding);
/// Reads Mahout's input format: one sequence of symbol indices over any number of lines.
std::unique_ptr<RecordReader> create_symbol_index_reader(ByteSource source,
                                                         const Encoding& encoding);
/// Reads NumPy arrays of symbols, per-step scores or features.
std::unique_ptr<RecordReader> create_npy_reader(ByteSource source, const Encoding& encoding);

}  // namespace vitgen
