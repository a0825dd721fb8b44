#include "runtime/io/record_reader.hpp"

#include <stdexcept>

#include "runtime/support/text.hpp"

namespace vitgen {

bool RecordReader::advance_to_next_record() {
  if (is_in_record_)
    throw std::logic_error("advance_to_next_record called before the end of the current record");
  name_.clear();
  length_ = 0;
  is_in_record_ = start_record();
  if (is_in_record_ && name_.empty()) name_ = std::to_string(next_record_index_);
  ++next_record_index_;
  return is_in_record_;
}

std::size_t RecordReader::read_steps(void* steps, std::size_t capacity) {
  std::size_t total_count = 0;
  while (is_in_record_ && total_count < capacity) {
    const std::size_t count = read_available_steps(
        static_cast<std::byte*>(steps) + (total_count * step_bytes_), capacity - total_count);
    total_count += count;
    length_ += count;
  }
  return total_count;
}

void RecordReader::throw_record_error(std::uint64_t line, std::string_view message) const {
  source_.throw_error_at_line(line, "sequence " + quote_text(name_) + ": " + std::string(message));
}

}  // namespace vitgen
