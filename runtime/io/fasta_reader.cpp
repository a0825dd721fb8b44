#include "runtime/io/fasta_reader.hpp"

#include <utility>

#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

class FastaReader final : public RecordReader {
 public:
  FastaReader(ByteSource source, LetterEncoding encoding)
      : RecordReader(std::move(source)),
        encoding_(std::move(encoding)),
        fast_path_table_(encoding_.table) {
    source_.check_text_encoding();
    skip_comments();
    is_fastq_ = source_.peek_bytes().starts_with('@');
    fast_path_table_['\n'] = fast_path_table_['\r'] = kSkipLetter;
    fast_path_table_['>'] = fast_path_table_[';'] = fast_path_table_['+'] = kUnknownLetter;
  }

 private:
  bool start_record() override {
    source_.skip_whitespace();
    source_.skip_bom();
    if (!source_.skip_whitespace()) return false;
    const std::string_view text = source_.peek_bytes(64);
    if (text[0] != (is_fastq_ ? '@' : '>')) {
      source_.throw_error(std::string("expected a header that starts with ") +
                          (is_fastq_ ? "'@'" : "'>'") + ", but found " +
                          quote_text(text.substr(0, find_line_end(text))));
    }
    source_.skip_bytes(1);
    while (!source_.peek_bytes().empty() && is_blank(source_.peek_bytes()[0]))
      source_.skip_bytes(1);
    if (!source_.peek_bytes().empty() && !is_space(source_.peek_bytes()[0]))
      name_ = source_.read_token();
    if (encoding_.reads_descriptions) read_description();
    source_.skip_line();
    is_at_line_start_ = true;
    dropped_symbol_count_ = 0;
    return true;
  }

  std::size_t read_available_steps(std::byte* steps, std::size_t capacity) override {
    const std::span output(reinterpret_cast<std::uint8_t*>(steps), capacity);
    const std::string_view text = source_.peek_bytes();
    const TranslationProgress progress = translator_(fast_path_table_, text, output);
    source_.skip_bytes(progress.bytes_read, progress.line_feed_count);
    update_line_start_flag(text.substr(0, progress.bytes_read));
    if (progress.codes_written == capacity || (progress.bytes_read == text.size() && !text.empty()))
      return progress.codes_written;
    if (is_at_record_end()) {
      if (is_fastq_) skip_qualities(length_ + progress.codes_written + dropped_symbol_count_);
      end_record();
      return progress.codes_written;
    }
    const std::optional<std::uint8_t> code =
        read_special_character(length_ + progress.codes_written);
    if (!code) return progress.codes_written;
    output[progress.codes_written] = *code;
    return progress.codes_written + 1;
  }

  /// Does not consume the description. One of more than kMaxNameBytes is truncated.
  void read_description() {
    std::string_view text = source_.peek_bytes().substr(0, kMaxNameBytes);
    std::size_t length = find_line_end(text);
    if (length == text.size()) {
      text = source_.peek_bytes(kMaxNameBytes).substr(0, kMaxNameBytes);
      length = find_line_end(text);
    }
    text = text.substr(0, length);
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    description_ = text;
  }

  void update_line_start_flag(std::string_view text) {
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    if (!text.empty()) is_at_line_start_ = text.back() == '\n' || text.back() == '\r';
  }

  bool is_at_record_end() {
    const std::string_view text = source_.peek_bytes();
    return text.empty() || (is_at_line_start_ && text[0] == (is_fastq_ ? '+' : '>'));
  }

  void skip_comments() {
    while (source_.skip_whitespace() && source_.peek_bytes()[0] == ';') source_.skip_line();
  }

  /// Skips everything before the next symbol, unknown character or record.
  void skip_dropped_characters() {
    for (std::string_view text = source_.peek_bytes(); !text.empty(); text = source_.peek_bytes()) {
      if (text[0] == '\n' || text[0] == '\r' || (text[0] == ';' && is_at_line_start_)) {
        source_.skip_line();
        is_at_line_start_ = true;
      } else if (encoding_.table[static_cast<std::uint8_t>(text[0])] == kSkipLetter) {
        source_.skip_bytes(1);
      } else {
        return;
      }
    }
  }

  /// Consumes the character at which translation stopped, and returns its code if it has one.
  /// `position` is its 0-based index in the sequence, for error messages.
  std::optional<std::uint8_t> read_special_character(std::uint64_t position) {
    const std::string_view text = source_.peek_bytes(4);
    if (is_at_line_start_ && text[0] == ';') {
      source_.skip_line();
      return std::nullopt;
    }
    if (text[0] == '>') {
      throw_record_error(source_.get_line_number(),
                         "unexpected '>' inside a line; start each header on its own line");
    }
    const std::string character(text.substr(0, get_utf8_character_size(text)));
    const std::uint8_t code = encoding_.table[static_cast<std::uint8_t>(text[0])];
    const std::uint64_t line = source_.get_line_number();
    source_.skip_bytes(character.size());
    // Concatenated files retain their UTF-8 byte-order marks.
    if (code == kSkipLetter || (is_at_line_start_ && character == kUtf8Bom)) return std::nullopt;
    is_at_line_start_ = false;
    if (code < kSkipLetter) return code;
    if (code == kStopLetter) {
      skip_dropped_characters();
      if (is_at_record_end()) {
        dropped_symbol_count_ = 1;
        return std::nullopt;
      }
    }
    if (!encoding_.unknown_code) {
      const std::string_view context = source_.peek_bytes();
      throw_record_error(
          line, format_unknown_symbol_error(character, position) + "; " +
                    encoding_.format_hint(character, context.substr(0, find_line_end(context))));
    }
    return encoding_.unknown_code;
  }

  /// Quality strings may span lines and may start with `@`, so only `symbol_count` delimits them.
  void skip_qualities(std::uint64_t symbol_count) {
    if (source_.peek_bytes().empty())
      throw_record_error(source_.get_line_number(), "the file ends before its '+' line");
    source_.skip_line();
    const std::uint64_t line = source_.get_line_number();
    std::uint64_t quality_count = 0;
    while (quality_count < symbol_count && source_.skip_whitespace())
      quality_count += skip_quality_line();
    if (quality_count != symbol_count) {
      throw_record_error(line, "the quality score count does not match its " +
                                   std::to_string(symbol_count) +
                                   " symbols; the file is truncated or corrupt");
    }
  }

  /// Skips to the end of the line, and returns its length excluding trailing spaces and tabs.
  std::uint64_t skip_quality_line() {
    std::uint64_t length = 0;
    for (std::string_view text = source_.peek_bytes(); !text.empty(); text = source_.peek_bytes()) {
      std::size_t end = find_line_end(text);
      const bool has_line_end = end < text.size();
      source_.skip_bytes(end);
      while (end > 0 && is_blank(text[end - 1])) --end;
      length += end;
      if (has_line_end) break;
    }
    return length;
  }

  LetterEncoding encoding_;
  /// A copy of `encoding_.table` that also stops at `>`, `;` and `+`, which are syntax at the start
  /// of a line.
  LetterTable fast_path_table_;
  Translator translator_ = get_supported_translators().front();
  bool is_fastq_ = false;
  bool is_at_line_start_ = true;
  std::uint64_t dropped_symbol_count_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> create_fasta_reader(ByteSource source, LetterEncoding encoding) {
  return std::make_unique<FastaReader>(std::move(source), std::move(encoding));
}

}  // namespace vitgen
