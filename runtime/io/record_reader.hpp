#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// Reads the sequences of one file incrementally, as encoded steps, so that no sequence has to fit
/// in memory. Invalid input throws an Error with the line number, record name and position.
///
///     while (reader.advance_to_next_record()) {
///       while (const std::size_t count = reader.read_steps(steps, capacity)) use(steps, count);
///     }
class RecordReader {
 public:
  explicit RecordReader(ByteSource source) : source_(std::move(source)) {}
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  RecordReader(RecordReader&&) = delete;
  RecordReader& operator=(RecordReader&&) = delete;
  virtual ~RecordReader() = default;

  /// Returns false at end of file. The previous record must have been read completely.
  bool advance_to_next_record();

  /// Writes the record's next steps to `steps`, in the layout of Encoding::get_step_bytes, and
  /// returns their count, which is less than `capacity` only at the end of the record. All
  /// `capacity` steps may be overwritten.
  std::size_t read_steps(void* steps, std::size_t capacity);

  /// An unnamed record is named by its index, counted from 0 or from `set_first_record_index`.
  [[nodiscard]] const std::string& get_name() const { return name_; }
  /// The rest of a FASTA or FASTQ header, if LetterEncoding::reads_descriptions is set.
  [[nodiscard]] const std::string& get_description() const { return description_; }
  void set_first_record_index(std::uint64_t index) { next_record_index_ = index; }

  [[nodiscard]] const ByteSource& get_source() const { return source_; }

 protected:
  /// Reads a record's header and sets `name_` if it has a name. Returns false at end of file.
  virtual bool start_record() = 0;
  /// Like `read_steps`, but may return any count, including 0. Calls `end_record` when no steps
  /// remain.
  virtual std::size_t read_available_steps(std::byte* steps, std::size_t capacity) = 0;
  void end_record() { is_in_record_ = false; }

  /// Throws an Error with `message`, prefixed by the name of the current record.
  [[noreturn]] void throw_record_error(std::uint64_t line, std::string_view message) const;

  ByteSource source_;
  std::string name_;
  std::string description_;
  std::size_t step_bytes_ = 1;
  /// The number of steps that `read_available_steps` has returned for the current record.
  std::uint64_t length_ = 0;

 private:
  std::uint64_t next_record_index_ = 0;
  bool is_in_record_ = false;
};

}  // namespace vitgen
