#include "runtime/io/chromhmm_reader.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "runtime/io/chromhmm_fields.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

using Fields = std::vector<std::string_view>;

/// The feature for each digit. The last element only pads the table to a power of two.
constexpr std::array<double, 4> kMarkValues{0, 1, std::numeric_limits<double>::quiet_NaN(), 0};

bool is_mark_value(std::string_view field) {
  return field.size() == 1 && field[0] >= '0' && field[0] <= '2';
}

bool is_sequence_header(const Fields& fields) {
  return fields.size() == 2 && !is_mark_value(fields[0]) && !parse_number<double>(fields[0]);
}

/// A bin's values may be separated by any mixture of tabs and spaces.
Fields split_values(std::string_view line) {
  Fields values;
  for (const std::string_view field : split_chromhmm_fields(line)) {
    const Fields parts = split_chromhmm_fields(field);
    values.insert(values.end(), parts.begin(), parts.end());
  }
  return values;
}

class ChromHmmReader final : public RecordReader {
 public:
  ChromHmmReader(ByteSource source, const Encoding& encoding)
      : RecordReader(std::move(source)),
        feature_names_(encoding.column_names),
        feature_marks_(encoding.column_count) {
    step_bytes_ = feature_marks_.size() * sizeof(double);
    source_.check_text_encoding();
  }

 private:
  bool start_record() override {
    source_.skip_bom();
    if (!source_.skip_whitespace()) return false;
    const std::string_view line = peek_chromhmm_line(source_);
    const Fields header = split_chromhmm_fields(line);
    if (header.size() != 2) source_.throw_unexpected_token("a cell type and a chromosome", line);
    name_ = header[1];
    source_.skip_line();
    match_marks(split_chromhmm_fields(peek_chromhmm_line(source_)));
    source_.skip_line();
    return true;
  }

  void match_marks(const Fields& marks) {
    mark_count_ = marks.size();
    if (feature_names_.empty()) {
      if (mark_count_ != feature_marks_.size()) {
        throw_line_error("the file has " + std::to_string(mark_count_) +
                         " marks, but the model has " + std::to_string(feature_marks_.size()) +
                         " features");
      }
      std::iota(feature_marks_.begin(), feature_marks_.end(), 0U);
      return;
    }
    std::map<std::string_view, std::uint32_t> mark_indices;
    for (std::uint32_t index = 0; index < mark_count_; ++index) {
      if (!mark_indices.emplace(marks[index], index).second)
        throw_line_error("the mark " + quote_text(marks[index]) + " is listed twice");
    }
    for (std::size_t feature = 0; feature < feature_names_.size(); ++feature) {
      const auto found = mark_indices.find(feature_names_[feature]);
      if (found == mark_indices.end())
        throw_line_error("the file lacks the model's mark " + quote_text(feature_names_[feature]));
      feature_marks_[feature] = found->second;
    }
  }

  std::size_t read_available_steps(std::byte* steps, std::size_t capacity) override {
    const std::size_t count = read_regular_bins(steps, capacity);
    return count > 0 ? count : read_irregular_line(steps);
  }

  /// The fast path, for buffered lines that have one separator after each digit but the last, and
  /// the same separator and line terminator as the first.
  std::size_t read_regular_bins(std::byte* steps, std::size_t capacity) {
    const std::size_t last_digit = 2 * mark_count_ - 2;
    const std::string_view text = source_.peek_bytes();
    if (text.size() < last_digit + 3) return 0;
    const bool has_crlf = text[last_digit + 1] == '\r';
    const std::size_t line_size = last_digit + (has_crlf ? 3 : 2);
    // The loads below combine a digit and the byte after it, in little-endian order.
    const auto zero_and_separator =
        static_cast<std::uint16_t>('0' | (text[1] == ' ' ? ' ' : '\t') << 8);
    const auto zero_and_terminator =
        static_cast<std::uint16_t>('0' | (has_crlf ? '\r' : '\n') << 8);
    const std::size_t max_count = std::min(capacity, text.size() / line_size);
    std::size_t count = 0;
    for (const char* line = text.data(); count < max_count; ++count, line += line_size) {
      const auto load_value = [line](std::size_t offset, std::uint16_t zero) {
        std::uint16_t pair = 0;
        std::memcpy(&pair, line + offset, sizeof pair);
        return static_cast<std::uint16_t>(pair - zero);
      };
      std::uint16_t max_value = load_value(last_digit, zero_and_terminator);
      for (std::size_t offset = 0; offset < last_digit; offset += 2)
        max_value = std::max(max_value, load_value(offset, zero_and_separator));
      if (max_value > 2 || line[line_size - 1] != '\n') break;
      for (const std::size_t mark : feature_marks_) steps = store_feature(line[2 * mark], steps);
    }
    source_.skip_bytes(count * line_size, count);
    return count;
  }

  static std::byte* store_feature(char digit, std::byte* output) {
    std::memcpy(output, &kMarkValues[digit & 3], sizeof(double));
    return output + sizeof(double);
  }

  /// Reads one bin and returns 1, or ends the record and returns 0.
  std::size_t read_irregular_line(std::byte* step) {
    const std::uint64_t first_line = source_.get_line_number();
    const std::string_view line = source_.skip_whitespace() ? peek_chromhmm_line(source_) : "";
    if (line.empty() || is_sequence_header(split_chromhmm_fields(line))) {
      end_record();
      return 0;
    }
    if (source_.get_line_number() != first_line)
      throw_record_error(first_line,
                         "a line between two bins is blank; write 2 for a missing mark");
    const Fields values = split_values(line);
    if (const auto invalid = std::ranges::find_if_not(values, is_mark_value);
        invalid != values.end())
      throw_line_error("expected 0, 1 or 2 (missing), but found " + quote_text(*invalid));
    if (values.size() != mark_count_) {
      throw_line_error("a bin has " + std::to_string(values.size()) + " values for " +
                       std::to_string(mark_count_) + " marks");
    }
    for (const std::size_t mark : feature_marks_) step = store_feature(values[mark][0], step);
    source_.skip_line();
    return 1;
  }

  [[noreturn]] void throw_line_error(const std::string& message) const {
    throw_record_error(source_.get_line_number(), message);
  }

  std::vector<std::string> feature_names_;
  /// For each feature, the index of its mark in the current record.
  std::vector<std::uint32_t> feature_marks_;
  std::size_t mark_count_ = 0;
};

}  // namespace

std::vector<std::string> detect_chromhmm_marks(std::string_view text) {
  const auto consume_line = [&text] {
    const std::string_view line = text.substr(0, find_line_end(text));
    text.remove_prefix(line.size());
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    return line;
  };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  const std::string_view header = consume_line();
  if (header.find('\t') == std::string_view::npos || split_chromhmm_fields(header).size() != 2)
    return {};
  const Fields marks = split_chromhmm_fields(consume_line());
  const Fields values = split_values(consume_line());
  // In a table of two columns, the second line is data, which may start with a row name.
  const bool has_mark_names = std::ranges::none_of(
      marks, [](std::string_view mark) { return parse_number<double>(mark) || mark == "NA"; });
  if (!has_mark_names || !std::ranges::all_of(values, is_mark_value)) return {};
  return {marks.begin(), marks.end()};
}

std::unique_ptr<RecordReader> create_chromhmm_reader(ByteSource source, const Encoding& encoding) {
  if (!encoding.reads_features)
    source.throw_error_at_line(0,
                               "ChromHMM's input requires a model with an emission_distribution");
  return std::make_unique<ChromHmmReader>(std::move(source), encoding);
}

}  // namespace vitgen
