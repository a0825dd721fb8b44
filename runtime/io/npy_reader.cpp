#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "runtime/io/npy_header.hpp"
#include "runtime/io/readers.hpp"
#include "runtime/support/spill_buffer.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// Interprets every array as sequences x steps x columns; symbol arrays have one column. Arrays
/// that are concatenated in one file are read in order.
class NpyReader final : public RecordReader {
 public:
  NpyReader(ByteSource source, const Encoding& encoding)
      : RecordReader(std::move(source)),
        encoding_(encoding),
        column_count_(encoding.reads_scores() ? encoding.column_count : 1) {
    step_bytes_ = encoding.get_step_bytes();
    for (const std::string& name : encoding.options.columns) {
      const std::size_t number = parse_number<std::size_t>(name).value_or(0);
      if (number == 0 || encoding.options.columns.size() != column_count_) {
        source_.throw_error_at_line(0, "--columns: an array has no column names; pass " +
                                           std::to_string(column_count_) +
                                           " column numbers, starting at 1");
      }
      selected_columns_.push_back(number - 1);
    }
  }

 private:
  static constexpr std::size_t kValuesPerBlock = std::size_t{1} << 15;
  /// A block of a Fortran-order array needs one read per column, so amortize over this many steps.
  static constexpr std::size_t kMinFortranBlockSteps = 64;
  static constexpr std::size_t kReadingSampleBytes = std::size_t{128} << 10;
  static constexpr std::size_t kSpillThresholdBytes = std::size_t{16} << 20;

  bool start_record() override {
    ++sequence_index_;
    while (sequence_index_ >= sequence_count_) {
      if (source_.peek_bytes().empty()) return false;
      start_array();
    }
    return true;
  }

  void start_array() {
    header_ = read_npy_header(source_);
    std::vector<std::uint64_t> shape = header_.shape;
    stored_column_count_ = 1;
    if (shape.size() > 1 && (encoding_.reads_scores() || shape.back() == 1)) {
      stored_column_count_ = shape.back();
      shape.pop_back();
    }
    const bool has_selection = !selected_columns_.empty();
    const std::size_t min_column_count =
        has_selection ? std::ranges::max(selected_columns_) + 1 : column_count_;
    const std::size_t max_column_count =
        encoding_.allows_extra_columns || has_selection ? kMaxColumnCount : column_count_;
    if (shape.empty() || shape.size() > 2 || stored_column_count_ < min_column_count ||
        stored_column_count_ > max_column_count)
      throw_shape_error();
    sequence_index_ = 0;
    sequence_count_ = shape.size() == 2 ? shape[0] : 1;
    step_count_ = shape.back();
    // Empty sequences occupy no bytes, so the file size does not bound their number.
    if (step_count_ == 0 && sequence_count_ > kMaxNameBytes) throw_shape_error();
    if (integer_reading_ == IntegerReading::automatic && header_.data_bytes > 0 &&
        !encoding_.reads_scores())
      choose_reading();
    if (!header_.is_fortran_order) return;
    spill_buffer_.clear();
    while (spill_buffer_.size() < header_.data_bytes) {
      read_raw_bytes(std::min<std::uint64_t>(ByteSource::kBufferCapacity,
                                             header_.data_bytes - spill_buffer_.size()));
      spill_buffer_.append(std::as_bytes(std::span(raw_bytes_)));
    }
  }

  /// Decides from the first values of the file whether its integers are indices or symbols.
  void choose_reading() {
    const std::size_t size = std::min<std::uint64_t>(header_.data_bytes, kReadingSampleBytes);
    const std::string_view bytes = source_.peek_bytes(size).substr(0, size);
    values_.resize(
        encoding_.alphabet->has_ambiguous_integers() ? bytes.size() / header_.element_bytes : 0);
    const char* const elements = bytes.data();
    header_.converter(elements, values_);
    try {
      integer_reading_ =
          choose_integer_reading(*encoding_.alphabet, values_, encoding_.get_text_options());
    } catch (const Error& error) {
      source_.throw_error_at_line(0, error.what());
    }
  }

  [[nodiscard]] std::size_t get_stored_column(std::size_t column) const {
    return selected_columns_.empty() ? column : selected_columns_[column];
  }

  [[noreturn]] void throw_shape_error() const {
    const bool is_transposed = header_.shape.size() == 2 && header_.shape[0] == column_count_;
    source_.throw_error_at_line(
        0, "the array has shape " + header_.format_shape() + ", but the model reads " +
               (encoding_.reads_scores()
                    ? "T x " + std::to_string(column_count_) +
                          (encoding_.reads_features ? " features" : " log-likelihoods") +
                          (is_transposed ? "; transpose it" : "")
                    : "T symbols, or B x T for B sequences"));
  }

  void read_raw_bytes(std::size_t byte_count) {
    raw_bytes_.resize(byte_count);
    if (source_.read_bytes(raw_bytes_) < byte_count) {
      source_.throw_error_at_line(0,
                                  "the file ends inside its " + header_.format_shape() + " values");
    }
  }

  /// Fills `values_` with the next `block_length` steps of a Fortran-order array.
  void read_column_major_steps(std::size_t block_length) {
    const std::size_t element_bytes = header_.element_bytes;
    const std::size_t run_length = sequence_count_ == 1 ? block_length : 1;
    raw_bytes_.resize(run_length * element_bytes);
    for (std::size_t column = 0; column < column_count_; ++column) {
      for (std::size_t step = 0; step < block_length; step += run_length) {
        const std::uint64_t first_element_index =
            sequence_index_ +
            (sequence_count_ * (length_ + step + (step_count_ * get_stored_column(column))));
        spill_buffer_.read_at(first_element_index * element_bytes,
                              std::as_writable_bytes(std::span(raw_bytes_)));
        for (std::size_t i = 0; i < run_length; ++i) {
          header_.converter(&raw_bytes_[i * element_bytes],
                            {&values_[((step + i) * column_count_) + column], 1});
        }
      }
    }
  }

  /// Fills `values_` with the next `block_length` steps of a C-order array.
  void read_row_major_steps(std::size_t block_length) {
    const std::size_t row_bytes = stored_column_count_ * header_.element_bytes;
    read_raw_bytes(block_length * row_bytes);
    if (!selected_columns_.empty()) {
      for (std::size_t index = 0; index < values_.size(); ++index) {
        header_.converter(
            &raw_bytes_[(index / column_count_ * row_bytes) +
                        (selected_columns_[index % column_count_] * header_.element_bytes)],
            {&values_[index], 1});
      }
      return;
    }
    const std::size_t run_length = stored_column_count_ == column_count_ ? block_length : 1;
    for (std::size_t step = 0; step < block_length; step += run_length) {
      header_.converter(&raw_bytes_[step * row_bytes],
                        {&values_[step * column_count_], run_length * column_count_});
    }
  }

  std::size_t read_available_steps(std::byte* steps, std::size_t capacity) override {
    const std::size_t block_step_count =
        std::max(kValuesPerBlock / stored_column_count_,
                 header_.is_fortran_order ? kMinFortranBlockSteps : 1);
    const auto block_length =
        std::min<std::uint64_t>({capacity, block_step_count, step_count_ - length_});
    values_.resize(block_length * column_count_);
    if (header_.is_fortran_order) {
      read_column_major_steps(block_length);
    } else {
      read_row_major_steps(block_length);
    }
    if (encoding_.reads_scores()) {
      store_scores(steps);
    } else {
      store_symbols(steps);
    }
    if (length_ + block_length == step_count_) end_record();
    return block_length;
  }

  void store_scores(std::byte* steps) const {
    const bool reads_features = encoding_.reads_features;
    const auto invalid_value = std::ranges::find_if(values_, [&](double value) {
      return reads_features ? std::isinf(value)
                            : !(value < std::numeric_limits<double>::infinity());
    });
    if (invalid_value != values_.end()) {
      const auto index = static_cast<std::size_t>(invalid_value - values_.begin());
      throw_record_error(0, "the value at [" + std::to_string(length_ + (index / column_count_)) +
                                ", " + std::to_string(get_stored_column(index % column_count_)) +
                                "] is " + format_number(*invalid_value) +
                                (reads_features ? "; features must be finite, or NaN if missing"
                                                : "; log-likelihoods must be finite or -inf"));
    }
    std::ranges::copy(std::as_bytes(std::span(values_)), steps);
  }

  void store_symbols(std::byte* steps) const {
    const Alphabet& alphabet = *encoding_.alphabet;
    const double index_count = integer_reading_ == IntegerReading::index ? alphabet.size() : 0;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const double value = values_[i];
      const bool is_index =
          value >= 0 && value < index_count && static_cast<Symbol>(value) == value;
      store_observation_code(
          steps, step_bytes_, i,
          is_index ? static_cast<Symbol>(value) : encode_number(value, length_ + i));
    }
  }

  [[nodiscard]] Symbol encode_number(double value, std::uint64_t position) const {
    const Alphabet& alphabet = *encoding_.alphabet;
    if (const auto code = find_integer_code(alphabet, integer_reading_, value)) return *code;
    if (encoding_.unknown_code) return *encoding_.unknown_code;
    throw_record_error(
        0, format_unknown_symbol_error(format_number(value), position) + "; " +
               (std::isnan(value)            ? "to read it as missing data, pass --unknown missing"
                : value != std::floor(value) ? "decimal numbers need a model without emissions, or "
                                               "with an emission_distribution"
                                             : format_valid_integers(alphabet, integer_reading_)));
  }

  Encoding encoding_;
  /// Each step has `stored_column_count_` columns in the file; the first `column_count_` are read.
  std::size_t column_count_;
  std::size_t stored_column_count_ = 1;
  /// Empty unless `--columns` selects other columns than the first.
  std::vector<std::size_t> selected_columns_;
  IntegerReading integer_reading_ = encoding_.options.integers;
  NpyHeader header_;
  std::uint64_t sequence_count_ = 0;
  std::uint64_t sequence_index_ = 0;
  std::uint64_t step_count_ = 0;
  /// Stores an entire Fortran-order array, because its steps cannot be read sequentially.
  SpillBuffer spill_buffer_{kSpillThresholdBytes};
  std::vector<char> raw_bytes_;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<RecordReader> create_npy_reader(ByteSource source, const Encoding& encoding) {
  return std::make_unique<NpyReader>(std::move(source), encoding);
}

}  // namespace vitgen
