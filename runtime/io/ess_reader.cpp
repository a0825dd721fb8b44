// Readers for the formats that store 0-based symbol indices as text: `.ess` and Mahout's input.
#include <string>
#include <utility>

#include "runtime/io/readers.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

class SymbolIndexReader : public RecordReader {
 public:
  SymbolIndexReader(ByteSource source, const Encoding& encoding)
      : RecordReader(std::move(source)), encoding_(encoding) {
    step_bytes_ = encoding.get_step_bytes();
    source_.check_text_encoding();
  }

 protected:
  /// Reads `capacity` symbols, unless the file ends first, and returns the number read.
  std::size_t read_symbol_indices(std::byte* steps, std::size_t capacity) {
    const std::uint32_t symbol_count = encoding_.alphabet->size();
    for (std::size_t i = 0; i < capacity; ++i) {
      const std::string_view token = source_.read_token();
      if (token.empty()) return i;
      std::optional<Symbol> code = parse_number<Symbol>(token);
      if (!code || *code >= symbol_count) code = encoding_.unknown_code;
      if (!code) {
        throw_record_error(source_.get_line_number(),
                           format_unknown_symbol_error(token, length_ + i) + "; " +
                               format_valid_integers(*encoding_.alphabet, IntegerReading::index));
      }
      store_observation_code(steps, step_bytes_, i, *code);
    }
    return capacity;
  }

 private:
  bool start_record() override { return !std::exchange(has_started_, true); }

  std::size_t read_available_steps(std::byte* steps, std::size_t capacity) override {
    const std::size_t count = read_symbol_indices(steps, capacity);
    if (count < capacity) end_record();
    return count;
  }

  Encoding encoding_;
  bool has_started_ = false;
};

class EssReader final : public SymbolIndexReader {
 public:
  EssReader(ByteSource source, const Encoding& encoding)
      : SymbolIndexReader(std::move(source), encoding),
        remaining_record_count_(source_.skip_whitespace() ? read_count("the number of sequences")
                                                          : 0) {}

 private:
  /// Reads an element count and checks it against the remaining file size. Each element occupies
  /// at least two bytes.
  std::uint64_t read_count(const std::string& description) {
    const std::uint64_t count = source_.read_unsigned_integer(description);
    if (count > source_.get_remaining_size().value_or(UINT64_MAX) / 2) {
      source_.throw_error(description + " is " + std::to_string(count) +
                          ", which exceeds the file size");
    }
    return count;
  }

  bool start_record() override {
    if (remaining_record_count_ == 0) {
      if (!source_.skip_whitespace()) return false;
      source_.throw_error(
          "unexpected data after the last sequence; check the sequence count and lengths");
    }
    --remaining_record_count_;
    source_.read_unsigned_integer("an index");
    declared_length_ = read_count("a length");
    return true;
  }

  std::size_t read_available_steps(std::byte* steps, std::size_t capacity) override {
    const std::size_t expected_count =
        std::min<std::uint64_t>(capacity, declared_length_ - length_);
    const std::size_t count = read_symbol_indices(steps, expected_count);
    if (count < expected_count) {
      throw_record_error(source_.get_line_number(),
                         "the file ends after " + std::to_string(length_ + count) + " of its " +
                             std::to_string(declared_length_) + " symbols");
    }
    if (length_ + count == declared_length_) end_record();
    return count;
  }

  std::uint64_t remaining_record_count_;
  std::uint64_t declared_length_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> create_ess_reader(ByteSource source, const Encoding& encoding) {
  return std::make_unique<EssReader>(std::move(source), encoding);
}

std::unique_ptr<RecordReader> create_symbol_index_reader(ByteSource source,
                                                         const Encoding& encoding) {
  return std::make_unique<SymbolIndexReader>(std::move(source), encoding);
}

}  // namespace vitgen
