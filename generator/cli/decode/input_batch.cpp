#include "generator/cli/decode/input_batch.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "generator/cli/console.hpp"
#include "runtime/io/file_name.hpp"

namespace vitgen::cli {
namespace {

/// A batch ends early once it reaches both counts: it then still fits in the CPU cache, and has
/// enough records to occupy all lanes and threads.
constexpr std::size_t kTargetStepCount = std::size_t{1} << 20;
constexpr std::size_t kTargetRecordCount = 512;
/// The default of ChromHMM, whose files do not record the bin size.
constexpr std::uint64_t kChromHmmBinSize = 200;

}  // namespace

std::uint64_t estimate_step_count(std::span<const std::string> paths, std::size_t symbol_count,
                                  std::span<const std::uint32_t> score_column) {
  constexpr std::uint64_t kCompressionRatio = 4;
  std::uint64_t bytes = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    bytes += std::filesystem::file_size(path, error) *
             (has_compression_extension(path) ? kCompressionRatio : 1);
    if (error) return 0;
  }
  // A step takes several bytes if it is features, or a word or a character of a large alphabet.
  const std::uint64_t step_bytes = !score_column.empty()
                                       ? sizeof(double) * (1 + std::ranges::max(score_column))
                                   : symbol_count == 0 || symbol_count > 32 ? 4
                                                                            : 1;
  return 1 + (bytes / step_bytes);
}

InputBatchReader::InputBatchReader(const Inputs& inputs, const InputBatchLimits& limits)
    : inputs_(inputs), limits_(limits), step_bytes_(inputs.encoding.get_step_bytes()) {
  bool sizes_known = true;
  for (const std::string& path : inputs.paths) {
    std::error_code error;
    file_offsets_.push_back(file_offsets_.back() + std::filesystem::file_size(path, error));
    sizes_known = sizes_known && !error;
    // Report a missing file now, before the files that precede it are decoded.
    if (path != "-" && error == std::errc::no_such_file_or_directory) ByteSource::open_file(path);
  }
  if (!sizes_known || file_offsets_.back() == 0) file_offsets_.clear();
}

bool InputBatchReader::is_full(const InputBatch& batch) const {
  return batch.step_count >= limits_.max_step_count ||
         batch.records.size() >= limits_.max_record_count ||
         batch.names.get_view().size() >= limits_.max_step_count ||
         (!inputs_.uses_large_batches && batch.step_count >= kTargetStepCount &&
          batch.records.size() >= kTargetRecordCount);
}

bool InputBatchReader::advance_to_next_record() {
  while (!reader_ || !reader_->advance_to_next_record()) {
    if (reader_ && reader_->get_source().has_ignored_trailing_bytes())
      print_warning(reader_->get_source().get_name() +
                    ": ignoring the bytes after the end of the gzip data");
    if (opened_file_count_ == inputs_.paths.size()) return false;
    ByteSource source = ByteSource::open_file(inputs_.paths[opened_file_count_++]);
    const InputFormat format = inputs_.format == InputFormat::automatic
                                   ? detect_format(source, inputs_.encoding)
                                   : inputs_.format;
    bin_size_ = format == InputFormat::chromhmm ? kChromHmmBinSize : 1;
    reader_ = open_record_reader(std::move(source), inputs_.encoding, format);
    reader_->set_first_record_index(record_count_);
  }
  ++record_count_;
  return true;
}

void InputBatchReader::read_records(InputBatch& batch) {
  batch.storage.reserve((limits_.max_step_count + limits_.max_block_size) * step_bytes_);
  while (!batch.long_record_block && !is_full(batch)) {
    const bool is_first_block = !in_long_record_;
    batch.is_last = is_first_block && !advance_to_next_record();
    if (batch.is_last) break;

    const InputBatch::Record record{batch.names.get_view().size(), reader_->get_name().size(),
                                    opened_file_count_ - 1, bin_size_};
    batch.names.append(reader_->get_name());
    std::byte* const destination = batch.storage.data() + (batch.step_count * step_bytes_);
    block_size_ = is_first_block ? limits_.first_block_size
                                 : std::min(2 * block_size_, limits_.max_block_size);
    const Sequence observations = inputs_.encoding.create_sequence_view(
        destination, reader_->read_steps(destination, block_size_));
    in_long_record_ = observations.length == block_size_;
    if (in_long_record_ || !is_first_block) {
      batch.long_record_block = {record, observations, is_first_block, !in_long_record_};
    } else {
      batch.records.push_back(record);
      batch.sequences.push_back(observations);
      batch.step_count += observations.length;
    }
  }
  if (file_offsets_.empty()) return;
  batch.fraction = static_cast<double>(file_offsets_[opened_file_count_ - 1] +
                                       reader_->get_source().get_file_offset()) /
                   static_cast<double>(file_offsets_.back());
}

void InputBatchReader::fill_batch(InputBatch& batch) {
  batch.records.clear();
  batch.sequences.clear();
  batch.names.clear();
  batch.step_count = 0;
  batch.long_record_block.reset();
  try {
    read_records(batch);
  } catch (...) {
    batch.exception = std::current_exception();
  }
}

}  // namespace vitgen::cli
