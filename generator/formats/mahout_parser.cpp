// Parser for the output of Apache Mahout's LossyHmmSerializer: the emission matrix, the transition
// matrix and the start vector. Release 0.10 changed the serialization of matrix rows, and files
// have no version field, so the parser tries both layouts.
#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <stdexcept>

#include "generator/formats/model_parsers.hpp"
#include "generator/model/limits.hpp"
#include "generator/model/validation.hpp"

namespace vitgen {
namespace {

constexpr SizeLimit kFileSizeLimit{1'000'000'000, "bytes in a Mahout file"};

// The flag bits of a vector. A matrix reuses bit 4 for labels and bit 8 for sparse rows.
constexpr unsigned kDenseFlag = 1;
constexpr unsigned kSequentialFlag = 2;
constexpr unsigned kNamedFlag = 4;
constexpr unsigned kFloat32Flag = 8;
constexpr unsigned kLabelledFlag = 4;
constexpr unsigned kSparseRowsFlag = 8;
constexpr unsigned kAllFlags = 15;

enum class MatrixLayout : std::uint8_t { per_row_headers, shared_row_flags };

/// The input is invalid for the layout being tried.
struct ParseError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class MahoutParser {
 public:
  /// `bytes` buffers everything read from `source` so far, and grows on demand.
  MahoutParser(ByteSource& source, std::string& bytes, MatrixLayout layout)
      : source_(source), bytes_(bytes), layout_(layout) {}

  Model parse_model() {
    Model model;
    const MatrixShape emission_shape = read_matrix(model.emissions, kSymbolLimit);
    const MatrixShape transition_shape = read_matrix(model.edges, kStateLimit);
    std::vector<Model::Edge> start_entries;
    read_vector(start_entries, 0, emission_shape.row_count);
    if (transition_shape.row_count != emission_shape.row_count ||
        transition_shape.column_count != emission_shape.row_count) {
      throw ParseError(fmt::format("{} states have emissions, but the transitions are {} x {}",
                                   emission_shape.row_count, transition_shape.row_count,
                                   transition_shape.column_count));
    }
    if (has_bytes(1)) throw ParseError("unexpected data after the start vector");
    model.start.resize(emission_shape.row_count);
    for (const Model::Edge& start : start_entries) model.start[start.to] = start.probability;
    model.alphabet = create_numbered_names(emission_shape.column_count);
    return model;
  }

  [[nodiscard]] std::size_t get_offset() const { return offset_; }

 private:
  struct MatrixShape {
    std::uint32_t row_count;
    std::uint32_t column_count;
  };

  bool has_bytes(std::size_t count) {
    while (count > bytes_.size() - offset_) {
      const std::string_view next_bytes = source_.peek_bytes();
      if (next_bytes.empty()) return false;
      bytes_ += next_bytes;
      source_.skip_bytes(next_bytes.size());
    }
    return true;
  }

  std::string_view consume_bytes(std::size_t count) {
    if (offset_ + count > kFileSizeLimit.max_count)
      throw ParseError(kFileSizeLimit.format_exceeded_message());
    if (!has_bytes(count)) throw ParseError("the file is truncated");
    offset_ += count;
    return std::string_view(bytes_).substr(offset_ - count, count);
  }

  template <class Unsigned>
  Unsigned read_big_endian() {
    std::uint64_t value = 0;
    for (const char byte : consume_bytes(sizeof(Unsigned)))
      value = value << 8U | static_cast<std::uint8_t>(byte);
    return static_cast<Unsigned>(value);
  }

  std::uint64_t read_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 35; shift += 7) {
      const std::uint64_t byte = read_big_endian<std::uint8_t>();
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    throw ParseError("a varint is longer than 5 bytes");
  }

  void skip_string() { consume_bytes(read_big_endian<std::uint16_t>()); }

  static unsigned validate_flags(unsigned flags) {
    if (flags > kAllFlags) throw ParseError(fmt::format("the flags {:#x} are unknown", flags));
    return flags;
  }

  static std::uint32_t validate_index(std::uint64_t index, std::uint32_t size) {
    if (index >= size)
      throw ParseError(fmt::format("index {} is out of range for size {}", index, size));
    return static_cast<std::uint32_t>(index);
  }

  std::uint32_t read_dimension(const SizeLimit& limit) {
    const auto size = read_big_endian<std::uint32_t>();
    if (size == 0) throw ParseError("a matrix is empty");
    if (size > limit.max_count) throw ParseError(limit.format_exceeded_message());
    return size;
  }

  template <class Entry>
  void read_vector_body(std::vector<Entry>& entries, std::uint32_t row, std::uint32_t size,
                        unsigned flags) {
    const bool is_dense = (flags & kDenseFlag) != 0;
    const std::uint64_t count = is_dense ? size : read_varint();
    std::uint32_t column = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
      column = validate_index(
          is_dense ? i : read_varint() + ((flags & kSequentialFlag) != 0 ? column : 0), size);
      const double value = (flags & kFloat32Flag) != 0
                               ? std::bit_cast<float>(read_big_endian<std::uint32_t>())
                               : std::bit_cast<double>(read_big_endian<std::uint64_t>());
      if (value != 0) entries.push_back({row, column, value});
    }
    if ((flags & kNamedFlag) != 0) skip_string();
  }

  template <class Entry>
  void read_vector(std::vector<Entry>& entries, std::uint32_t row, std::uint32_t size) {
    const unsigned flags = validate_flags(read_big_endian<std::uint8_t>());
    if (const std::uint64_t actual_size = read_varint(); actual_size != size) {
      throw ParseError(fmt::format("a vector has {} values, expected {}", actual_size, size));
    }
    read_vector_body(entries, row, size, flags);
  }

  template <class Entry>
  MatrixShape read_matrix(std::vector<Entry>& entries, const SizeLimit& column_limit) {
    const unsigned flags = validate_flags(read_big_endian<std::uint32_t>());
    const MatrixShape shape{read_dimension(kStateLimit), read_dimension(column_limit)};
    if (layout_ == MatrixLayout::per_row_headers) {
      for (std::uint32_t row = 0; row < shape.row_count; ++row)
        read_vector(entries, row, shape.column_count);
    } else {
      const unsigned row_flags = validate_flags(read_big_endian<std::uint8_t>());
      const bool has_all_rows = (flags & (kDenseFlag | kSparseRowsFlag)) != 0;
      const std::uint32_t count = has_all_rows ? shape.row_count : read_big_endian<std::uint32_t>();
      for (std::uint32_t i = 0; i < count; ++i) {
        const std::uint32_t row =
            has_all_rows ? i : validate_index(read_big_endian<std::uint32_t>(), shape.row_count);
        read_vector_body(entries, row, shape.column_count, row_flags);
      }
    }
    // Mahout's decoder uses only indices, so skip the row and column labels.
    for (int axis = 0; (flags & kLabelledFlag) != 0 && axis < 2; ++axis) {
      for (auto remaining_count = read_big_endian<std::uint32_t>(); remaining_count > 0;
           --remaining_count) {
        skip_string();
        consume_bytes(sizeof(std::uint32_t));
      }
    }
    return shape;
  }

  ByteSource& source_;
  std::string& bytes_;
  MatrixLayout layout_;
  std::size_t offset_ = 0;
};

}  // namespace

Model parse_mahout(ByteSource& source) {
  if (source.get_remaining_size().value_or(0) > kFileSizeLimit.max_count)
    source.throw_error_at_line(0, kFileSizeLimit.format_exceeded_message());
  std::string bytes;
  // Report the error of the layout that parses more bytes, which is probably the file's layout.
  std::size_t furthest_offset = 0;
  std::string error_message;
  for (const MatrixLayout layout :
       {MatrixLayout::shared_row_flags, MatrixLayout::per_row_headers}) {
    MahoutParser parser(source, bytes, layout);
    try {
      return parser.parse_model();
    } catch (const ParseError& error) {
      if (!error_message.empty() && parser.get_offset() <= furthest_offset) continue;
      furthest_offset = parser.get_offset();
      error_message = error.what();
    }
  }
  source.throw_error_at_line(
      0, fmt::format("invalid Mahout model: at byte {}, {}", furthest_offset, error_message));
}

}  // namespace vitgen
