#include "generator/cli/decode/output_queue.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace vitgen::cli {

TextBuffer OutputQueue::acquire_buffer() {
  std::unique_lock lock(queue_mutex_);
  if (free_buffers_.empty()) return {};
  TextBuffer text = std::move(free_buffers_.back());
  free_buffers_.pop_back();
  lock.unlock();
  text.clear();
  return text;
}

void OutputQueue::enqueue_text(TextBuffer text, std::string prefix) {
  std::unique_lock lock(queue_mutex_);
  queued_bytes_ += text.capacity();
  queued_buffers_.emplace_back(std::move(prefix), std::move(text));
  if (queued_bytes_ <= max_queued_bytes_) return;
  lock.unlock();
  flush_queue();
}

void OutputQueue::flush_queue() {
  const std::lock_guard write_lock(write_mutex_);
  std::unique_lock lock(queue_mutex_);
  while (!queued_buffers_.empty()) {
    auto [prefix, text] = std::move(queued_buffers_.front());
    queued_buffers_.pop_front();
    lock.unlock();
    for (const std::string_view part : {std::string_view(prefix), text.get_view()}) {
      if (should_spill()) {
        spill_buffer_.append(std::as_bytes(std::span(part)));
      } else {
        out_.write_text(part);
      }
    }
    lock.lock();
    queued_bytes_ -= text.capacity();
    free_buffers_.push_back(std::move(text));
  }
}

void OutputQueue::begin_transaction() {
  flush_queue();
  const std::lock_guard write_lock(write_mutex_);
  transaction_offset_ = out_.size();
}

void OutputQueue::commit_transaction() {
  flush_queue();
  const std::lock_guard write_lock(write_mutex_);
  transaction_offset_.reset();
  std::string block;
  for (std::uint64_t offset = 0; offset < spill_buffer_.size(); offset += block.size()) {
    block.resize(std::min<std::uint64_t>(kSpillMemoryBytes / 4, spill_buffer_.size() - offset));
    spill_buffer_.read_at(offset, std::as_writable_bytes(std::span(block)));
    out_.write_text(block);
  }
  spill_buffer_.clear();
}

void OutputQueue::roll_back_transaction() {
  flush_queue();
  const std::lock_guard write_lock(write_mutex_);
  if (transaction_offset_ && !should_spill()) out_.truncate_output(*transaction_offset_);
  transaction_offset_.reset();
  spill_buffer_.clear();
}

}  // namespace vitgen::cli
