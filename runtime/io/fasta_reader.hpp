#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/io/letter_translation.hpp"
#include "runtime/io/record_reader.hpp"

namespace vitgen {

/// Describes how the FASTA reader maps characters to symbol codes.
struct LetterEncoding {
  /// Regardless of this table, line terminators are skipped and `>` is never a symbol.
  LetterTable table{};
  /// The code for characters that are not in `table`. If unset, such characters are an error.
  std::optional<std::uint8_t> unknown_code{};
  /// Returns the remedy for that error, given the character and the text after it.
  std::function<std::string(std::string_view character, std::string_view context)> format_hint{};
  bool reads_descriptions = false;
};

/// Creates a reader that detects FASTA or FASTQ and writes one byte per step.
std::unique_ptr<RecordReader> create_fasta_reader(ByteSource source, LetterEncoding encoding);

}  // namespace vitgen
