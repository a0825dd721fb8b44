#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "runtime/core/field_values.hpp"
#include "runtime/core/text_parser.hpp"
#include "runtime/io/readers.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{16} << 10;
constexpr std::size_t kSliceBytes = TextParser::kMaxFieldBytes + (std::size_t{32} << 10);

/// Returns the size of the label that starts `line`, including the separator after it.
std::size_t find_label_size(std::string_view line) {
  const std::size_t begin = line.starts_with('"') ? line.find('"', 1) : line.find_first_not_of(' ');
  const std::size_t delimiter_index = line.find_first_of(",;\t", begin);
  const std::size_t end =
      delimiter_index != std::string_view::npos ? delimiter_index : line.find(' ', begin);
  return end == std::string_view::npos ? line.size() : end + 1;
}

/// Skips any header, and returns the layout of the lines after it, without their labels.
TextLayout detect_file_layout(ByteSource& source, const Encoding& encoding) {
  source.check_text_encoding();
  if (encoding.options.has_header == true && source.skip_whitespace()) source.skip_line();
  std::string_view text = source.peek_bytes(kSampleBytes).substr(0, kSampleBytes);
  std::string unlabelled_text;
  while (encoding.options.has_index_column == true && !text.empty()) {
    const std::string_view line = text.substr(0, find_line_end(text));
    unlabelled_text.append(line.substr(find_label_size(line))) += '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return detect_text_layout(*encoding.alphabet, encoding.get_text_options(),
                            text.empty() ? unlabelled_text : text, LineRole::separate_sequences);
}

class TextReader final : public RecordReader {
 public:
  TextReader(ByteSource source, const Encoding& encoding)
      : RecordReader(std::move(source)),
        has_labels_(encoding.options.has_index_column == true),
        layout_(detect_file_layout(source_, encoding)),
        parser_(*encoding.alphabet, encoding.get_text_options(), layout_) {
    step_bytes_ = encoding.get_step_bytes();
    if (!layout_.splits_characters || layout_.field_style.has_symbol_indices) return;
    letter_table_ = has_digit_symbols(*encoding.alphabet)
                        ? encoding.create_unseparated_letter_table()
                        : encoding.create_letter_table();
    if (letter_table_) (*letter_table_)['\n'] = (*letter_table_)['\r'] = kUnknownLetter;
  }

 private:
  bool start_record() override {
    is_line_complete_ = false;
    source_.skip_bom();
    if (source_.peek_bytes().empty()) return false;
    if (has_labels_) read_label();
    return true;
  }

  void read_label() {
    std::string_view line = source_.peek_bytes(kSampleBytes).substr(0, kSampleBytes);
    line = line.substr(0, find_line_end(line));
    std::string_view label = line.substr(0, find_label_size(line));
    source_.skip_bytes(label.size());
    if (label.ends_with(',') || label.ends_with(';')) label.remove_suffix(1);
    label = trim_white_space(label);
    if (label.size() > 1 && label.starts_with('"') && label.ends_with('"'))
      label = label.substr(1, label.size() - 2);
    name_ = label;
    std::ranges::replace(name_, '\t', '_');
  }

  std::size_t read_available_steps(std::byte* steps, std::size_t capacity) override {
    if (!is_line_complete_ && returned_count_ == codes_.size()) {
      if (letter_table_ && !parser_.has_pending_state()) {
        const TranslationProgress progress =
            translator_(*letter_table_, source_.peek_bytes(),
                        {reinterpret_cast<std::uint8_t*>(steps), capacity});
        source_.skip_bytes(progress.bytes_read);
        if (progress.bytes_read > 0) return progress.codes_written;
      }
      parse_slice();
    }
    const std::size_t count = std::min(capacity, codes_.size() - returned_count_);
    const Symbol* const codes = codes_.data() + returned_count_;
    if (step_bytes_ == 1) {
      std::copy_n(codes, count, reinterpret_cast<std::uint8_t*>(steps));
    } else {
      std::ranges::copy(std::as_bytes(std::span(codes, count)), steps);
    }
    returned_count_ += count;
    if (is_line_complete_ && returned_count_ == codes_.size()) end_record();
    return count;
  }

  /// Fills `codes_` from the next part of the line.
  void parse_slice() {
    codes_.clear();
    returned_count_ = 0;
    std::string_view text = source_.peek_bytes().substr(0, kSliceBytes);
    std::size_t size = find_line_end(text);
    if (size == text.size()) {
      text = source_.peek_bytes(kSliceBytes).substr(0, kSliceBytes);
      size += find_line_end(text.substr(size));
    }
    is_line_complete_ = size < kSliceBytes;
    try {
      source_.skip_bytes(
          parser_.parse_slice(text.substr(0, size), is_line_complete_, length_, codes_));
    } catch (const Error& error) {
      throw_record_error(source_.get_line_number(), error.what());
    }
    if (is_line_complete_) source_.skip_line();
  }

  bool has_labels_;
  TextLayout layout_;
  TextParser parser_;
  /// The table for the SIMD fast path. Set only if each byte is one symbol.
  std::optional<LetterTable> letter_table_;
  Translator translator_ = get_supported_translators().front();
  /// Parsed codes, of which the first `returned_count_` have been returned.
  std::vector<Symbol> codes_;
  std::size_t returned_count_ = 0;
  bool is_line_complete_ = false;
};

}  // namespace

std::unique_ptr<RecordReader> create_text_reader(ByteSource source, const Encoding& encoding) {
  return std::make_unique<TextReader>(std::move(source), encoding);
}

}  // namespace vitgen
