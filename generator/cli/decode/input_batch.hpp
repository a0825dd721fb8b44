// Reads the input files in batches of bounded size. The batch boundaries depend only on the input
// and the limits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "generator/reports/text_buffer.hpp"
#include "runtime/io/readers.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen::cli {

struct Inputs {
  std::vector<std::string> paths;
  InputFormat format = InputFormat::automatic;
  Encoding encoding{};
  /// Whether batches grow to their limits. A GPU needs tens of thousands of records at once.
  bool uses_large_batches = false;
};

/// Estimates the number of steps in the files at `paths` from their sizes, for a model with the
/// given `symbol_count` and `score_column`. Returns 0 if a size is unknown, as for a pipe.
std::uint64_t estimate_step_count(std::span<const std::string> paths, std::size_t symbol_count,
                                  std::span<const std::uint32_t> score_column);

/// Complete short records, optionally followed by one block of a long record.
struct InputBatch {
  struct Record {
    std::size_t name_offset = 0;
    std::size_t name_size = 0;
    /// Index into Inputs::paths.
    std::size_t input_index = 0;
    /// The bases per step that the file's format implies.
    std::uint64_t bin_size = 1;
  };
  struct LongRecordBlock {
    Record record;
    Sequence observations;
    bool is_first_block = false;
    bool is_last_block = false;
  };

  std::vector<Record> records;
  std::vector<Sequence> sequences;
  /// The total length of `sequences`.
  std::size_t step_count = 0;
  std::optional<LongRecordBlock> long_record_block;

  /// The fraction of the input that has been read, if its size is known.
  std::optional<double> fraction;
  bool is_last = false;
  /// Set if reading failed, in which case the members above are invalid.
  std::exception_ptr exception;

  [[nodiscard]] std::size_t get_total_step_count() const {
    return step_count + (long_record_block ? long_record_block->observations.length : 0);
  }
  [[nodiscard]] PaddedText get_record_name(const Record& record) const {
    return {names.get_view().data() + record.name_offset, record.name_size};
  }

  TextBuffer names;
  AlignedBuffer<std::byte> storage;
};

struct InputBatchLimits {
  /// A record with at least this many steps is long, and these steps are its first block. The block
  /// size then doubles up to `max_block_size`, so that reading a block takes no longer than
  /// decoding the previous one.
  std::size_t first_block_size = 0;
  std::size_t max_block_size = 0;
  /// A batch is full once it reaches either of these counts.
  std::size_t max_step_count = 0;
  std::size_t max_record_count = 0;
};

class InputBatchReader {
 public:
  /// `inputs` must outlive the reader. Throws Error if an input file does not exist.
  InputBatchReader(const Inputs& inputs, const InputBatchLimits& limits);

  /// Replaces the contents of `batch` with the next records. Stores errors in `batch.exception`.
  void fill_batch(InputBatch& batch);

 private:
  [[nodiscard]] bool is_full(const InputBatch& batch) const;
  bool advance_to_next_record();
  void read_records(InputBatch& batch);

  const Inputs& inputs_;
  InputBatchLimits limits_;
  std::size_t step_bytes_;
  /// Prefix sums of the file sizes in bytes; empty if any size is unknown.
  std::vector<std::uint64_t> file_offsets_{0};
  std::size_t opened_file_count_ = 0;
  std::unique_ptr<RecordReader> reader_;
  std::uint64_t record_count_ = 0;
  std::uint64_t bin_size_ = 1;
  bool in_long_record_ = false;
  std::size_t block_size_ = 0;
};

}  // namespace vitgen::cli
