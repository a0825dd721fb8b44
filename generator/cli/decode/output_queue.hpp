#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "generator/cli/output_file.hpp"
#include "generator/reports/text_buffer.hpp"
#include "runtime/support/spill_buffer.hpp"

namespace vitgen::cli {

/// An ordered queue of output text with transactions. One thread enqueues; any thread may flush
/// concurrently.
class OutputQueue {
 public:
  /// `enqueue_text` flushes when the queued buffers exceed `max_queued_bytes`.
  OutputQueue(OutputFile& out, std::size_t max_queued_bytes)
      : out_(out), max_queued_bytes_(max_queued_bytes) {}

  /// Returns an empty buffer, reusing the memory of an already written one if possible.
  TextBuffer acquire_buffer();
  /// Enqueues `prefix`, followed by `text`.
  void enqueue_text(TextBuffer text, std::string prefix = {});
  /// Writes all queued buffers in order.
  void flush_queue();

  /// Text enqueued after this call is provisional until a commit or a rollback.
  void begin_transaction();
  void commit_transaction();
  void roll_back_transaction();

 private:
  static constexpr std::size_t kSpillMemoryBytes = std::size_t{1} << 20;

  [[nodiscard]] bool should_spill() const { return transaction_offset_ && !out_.can_truncate(); }

  std::mutex write_mutex_;
  OutputFile& out_;
  std::optional<std::uint64_t> transaction_offset_;
  /// The open transaction's text, if the output cannot be truncated on rollback.
  SpillBuffer spill_buffer_{kSpillMemoryBytes};

  std::mutex queue_mutex_;
  std::size_t max_queued_bytes_;
  std::size_t queued_bytes_ = 0;
  std::deque<std::pair<std::string, TextBuffer>> queued_buffers_;
  std::vector<TextBuffer> free_buffers_;
};

}  // namespace vitgen::cli
