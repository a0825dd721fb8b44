#include "runtime/io/readers.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/core/field_encoder.hpp"
#include "runtime/io/chromhmm_reader.hpp"
#include "runtime/io/fasta_reader.hpp"
#include "runtime/io/feature_text_reader.hpp"
#include "runtime/io/file_name.hpp"
#include "runtime/io/foreign_formats.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/io/table_header.hpp"
#include "runtime/io/table_layout.hpp"
#include "runtime/io/text_detection.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kDetectionBytes = std::size_t{64} << 10;
constexpr std::array<std::string_view, 9> kFastaExtensions{
    ".fa", ".fasta", ".fas", ".fna", ".faa", ".ffn", ".mfa", ".fq", ".fastq"};

/// Removes the first line from `text` and returns it without its terminator.
std::string_view consume_line(std::string_view& text) {
  const std::string_view line = text.substr(0, find_line_end(text));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

/// Returns the first character that is neither whitespace nor in a `;` comment, or 0 if none.
char find_first_character(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = consume_line(text);
    const auto* first = std::ranges::find_if_not(line, is_space);
    if (first != line.end() && *first != ';') return *first;
  }
  return 0;
}

std::vector<std::string_view> split_tokens(std::string_view line) {
  std::vector<std::string_view> tokens;
  for (const auto* token_begin = line.begin(); token_begin != line.end();) {
    const auto* end = std::find_if(token_begin, line.end(), is_space);
    if (token_begin != end) tokens.emplace_back(token_begin, end);
    token_begin = std::find_if_not(end, line.end(), is_space);
  }
  return tokens;
}

/// Returns whether `text` starts with the three lines of an `.ess` file: a sequence count, the
/// index 0 with a length, and that many symbols.
bool has_ess_header(std::string_view text) {
  const bool is_truncated = text.size() == kDetectionBytes;
  const auto count_tokens = split_tokens(consume_line(text));
  if (count_tokens.size() != 1 || !parse_number<std::uint64_t>(count_tokens[0]).value_or(0))
    return false;
  const auto header_tokens = split_tokens(consume_line(text));
  if (header_tokens.size() != 2 || header_tokens[0] != "0") return false;
  const auto length = parse_number<std::uint64_t>(header_tokens[1]).value_or(0);
  const std::size_t symbol_count = split_tokens(consume_line(text)).size();
  return length > 0 &&
         (symbol_count == length || (is_truncated && text.empty() && symbol_count < length));
}

/// Whether a line of `text` has numbers of different widths, as `9 10 10 3` has. Blocks of digits
/// have one width, except that the last may be shorter.
bool has_separated_numbers(std::string_view text) {
  while (!text.empty()) {
    const auto tokens = split_tokens(consume_line(text));
    if (tokens.size() < 2 || !is_digit(tokens[0][0])) continue;
    const std::size_t width = tokens[0].size();
    if (width == 2 || tokens.back().size() > width ||
        std::any_of(tokens.begin(), tokens.end() - 1,
                    [&](std::string_view token) { return token.size() != width; }))
      return true;
  }
  return false;
}

std::unique_ptr<RecordReader> open_fasta(ByteSource source, const Encoding& encoding) {
  const std::optional<LetterTable> table = encoding.create_letter_table();
  if (!table) {
    source.throw_error_at_line(
        0,
        "FASTA and FASTQ contain letters, but this model's symbols are not single ASCII "
        "characters; define its alphabet, or pass text with one sequence per line");
  }
  if (has_digit_symbols(*encoding.alphabet) && encoding.options.split != Split::characters &&
      has_separated_numbers(source.peek_bytes(kDetectionBytes).substr(0, kDetectionBytes))) {
    source.throw_error_at_line(
        0,
        "each character of FASTA is a symbol, but the file has numbers with several digits; pass "
        "--split characters to read each digit, or pass text with one sequence per line");
  }
  const FieldEncoder encoder(*encoding.alphabet, encoding.get_text_options());
  return create_fasta_reader(
      std::move(source),
      {*table, encoding.unknown_code, std::bind_front(&FieldEncoder::format_hint, encoder)});
}

/// Rejects models, and text whose punctuation `--unknown` would read as steps.
void reject_other_text(const ByteSource& source, std::string_view text, const Alphabet& alphabet) {
  const std::string extension = get_file_extension(source.get_name());
  const auto is_syntax = [&](char c) {
    return !alphabet.find_letter_code(c) && !is_vocabulary(alphabet);
  };
  const char first = find_first_character(text);
  if (text.starts_with("HMMER3/") || text.starts_with("HMMER2."))
    source.throw_error_at_line(0,
                               "this is a HMMER profile, not sequences; pass profiles in one file, "
                               "as the first argument of search");
  if (extension == ".chmm" || extension == ".model" || (first == '{' && is_syntax('{')) ||
      text.find("\nprobinit\t") != std::string_view::npos) {
    source.throw_error_at_line(
        0, "the file looks like a model, not sequences; pass the model first, then the input");
  }
  if (first == '[' && is_syntax('[') && alphabet.size() > 0 &&
      text.find(']') != std::string_view::npos)
    source.throw_error_at_line(0,
                               "this is a JSON array or a Python list; remove the brackets, and "
                               "write one sequence per line");
  if (text.starts_with("```") && is_syntax('`'))
    source.throw_error("this is a Markdown code fence; remove it");
  if (text.find('\0') != std::string_view::npos && is_syntax('\0'))
    source.throw_error_at_line(
        0, "this is a binary file of an unknown format; expected UTF-8 text, FASTA or .npy");
  if (!alphabet.has_single_character_symbols() || alphabet.size() == 0 || !is_syntax('>')) return;
  for (std::uint64_t line = 1; !text.empty(); ++line) {
    if (consume_line(text).starts_with('>'))
      source.throw_error_at_line(
          line, "this FASTA header follows other text; remove the lines before it");
  }
}

bool has_one_feature(const Encoding& encoding) {
  return encoding.reads_features && encoding.column_count == 1;
}

/// A table of counts with a title row can look the same, and its 2 is not missing data. So the
/// content suffices only if the features may be Bernoulli.
bool is_chromhmm_input(const ByteSource& source, std::string_view text, const Encoding& encoding) {
  const bool may_be_binary = encoding.distribution_type == DistributionType::none ||
                             encoding.distribution_type == DistributionType::bernoulli ||
                             source.get_name().find("_binary.txt") != std::string::npos;
  return encoding.reads_features && may_be_binary && !detect_chromhmm_marks(text).empty();
}

}  // namespace

InputFormat detect_format(ByteSource& source, const Encoding& encoding) {
  const std::string extension = get_file_extension(source.get_name());
  if (source.peek_bytes(kNpyMagic.size()).starts_with(kNpyMagic)) return InputFormat::npy;
  source.check_text_encoding();
  reject_foreign_format(source, ExpectedContent::sequences);
  const std::string_view text = source.peek_bytes(kDetectionBytes).substr(0, kDetectionBytes);
  if (text.empty()) return InputFormat::text;
  if (const InputFormat extension_format = get_format_for_extension(extension);
      extension_format != InputFormat::automatic) {
    return extension_format;
  }

  const Alphabet& alphabet = *encoding.alphabet;
  const char first = find_first_character(text);
  // With a large vocabulary, a first token such as `@name` may be an ordinary word.
  const bool may_be_symbol = alphabet.find_code({&first, 1}) ||
                             (!alphabet.has_single_character_symbols() && alphabet.size() > 256);
  if ((first == '>' || first == '@') && !may_be_symbol) return InputFormat::fasta;
  reject_other_text(source, text, alphabet);
  if (is_chromhmm_input(source, text, encoding)) return InputFormat::chromhmm;
  if (has_one_feature(encoding) && encoding.options.columns.empty() && !encoding.options.group_by &&
      !encoding.options.has_index_column && is_single_feature_line(text))
    return InputFormat::text;
  if (encoding.reads_scores()) return InputFormat::table;
  const bool has_text_extension = extension == ".txt" || extension == ".csv" || extension == ".tsv";
  if (!has_text_extension && has_ess_header(text)) return InputFormat::ess;
  return is_symbol_table(source, encoding) ? InputFormat::table : InputFormat::text;
}

InputFormat get_format_for_extension(std::string_view extension) {
  if (extension == ".npy") return InputFormat::npy;
  if (extension == ".ess") return InputFormat::ess;
  return std::ranges::count(kFastaExtensions, extension) > 0 ? InputFormat::fasta
                                                             : InputFormat::automatic;
}

std::unique_ptr<RecordReader> open_record_reader(ByteSource source, const Encoding& encoding,
                                                 InputFormat format) {
  if (format == InputFormat::automatic) format = detect_format(source, encoding);
  if (source.peek_bytes().empty() && format != InputFormat::npy)
    return create_table_reader(std::move(source), encoding);
  if (format == InputFormat::table) return create_table_reader(std::move(source), encoding);
  const InputOptions& options = encoding.options;
  if (options.group_by ||
      (!options.columns.empty() && !(format == InputFormat::npy && encoding.reads_scores())))
    source.throw_error_at_line(0, std::string(options.group_by ? "--group-by" : "--columns") +
                                      " applies to tables, and this file is not read as one");
  if (format == InputFormat::npy) return create_npy_reader(std::move(source), encoding);
  if (format == InputFormat::chromhmm) return create_chromhmm_reader(std::move(source), encoding);
  if (format == InputFormat::text && has_one_feature(encoding))
    return create_feature_text_reader(std::move(source));
  if (encoding.reads_scores()) {
    source.throw_error_at_line(
        0, std::string(encoding.reads_features
                           ? "the model reads features"
                           : "the model has no emissions, so it reads per-step scores") +
               "; pass a table or a .npy file of T x " + std::to_string(encoding.column_count) +
               (encoding.reads_features ? " values" : " log-likelihoods"));
  }
  if (format == InputFormat::fasta) return open_fasta(std::move(source), encoding);
  if (format == InputFormat::ess) return create_ess_reader(std::move(source), encoding);
  return create_text_reader(std::move(source), encoding);
}

void resolve_feature_columns(ByteSource& source, Encoding& encoding) {
  VITGEN_ASSERT(encoding.reads_features && encoding.column_count == 0);
  std::size_t column_count = encoding.options.columns.size();
  const InputFormat format = detect_format(source, encoding);
  if (format == InputFormat::npy && column_count == 0) {
    const std::vector<std::uint64_t> shape = peek_npy_shape(source);
    column_count = shape.size() > 1 ? shape.back() : 1;
  } else if (format == InputFormat::chromhmm) {
    encoding.column_names =
        detect_chromhmm_marks(source.peek_bytes(kDetectionBytes).substr(0, kDetectionBytes));
    column_count = encoding.column_names.size();
  } else if (format == InputFormat::table) {
    const TableLayout layout = detect_table_layout(source, encoding);
    column_count = layout.columns.size();
    for (const std::size_t column : layout.columns) {
      if (!layout.names.empty()) encoding.column_names.push_back(layout.names[column]);
    }
    // pandas' default names are positions.
    if (!std::ranges::all_of(encoding.column_names, is_name_cell)) encoding.column_names.clear();
  }
  if (column_count == 0 || column_count > kMaxColumnCount)
    source.throw_error_at_line(0, "expected a table or a .npy file with 1 to " +
                                      std::to_string(kMaxColumnCount) + " columns of features");
  encoding.column_count = static_cast<std::uint32_t>(column_count);
}

}  // namespace vitgen
