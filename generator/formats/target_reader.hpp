#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/record_reader.hpp"
#include "vitgen/alphabet.hpp"
#include "vitgen/profile.hpp"

namespace vitgen {

/// Targets in input order. Each is whole, unless TargetReader::split_long_targets was called.
struct TargetBatch {
  struct FreeDeleter {
    void operator()(std::uint8_t* memory) const { std::free(memory); }
  };

  /// The storage of `targets`. It comes from realloc, which can grow it without copying.
  std::unique_ptr<std::uint8_t, FreeDeleter> codes;
  std::vector<Residues> targets;
  /// Each target's name and then its description, with the end offset of each.
  std::string headers;
  std::vector<std::size_t> header_ends;
  std::size_t residue_count = 0;
  /// The index of the first target in all the input, and the number of its residues before this
  /// part.
  std::uint64_t first_target_index = 0;
  std::size_t first_target_offset = 0;
  /// The fraction of the input that this batch completes, if it is known.
  std::optional<double> fraction_read;
  bool is_last = false;

  void append_header(std::string_view name, std::string_view description) {
    header_ends.push_back(headers.append(name).size());
    header_ends.push_back(headers.append(description).size());
  }
  [[nodiscard]] std::string_view get_name(std::size_t index) const {
    return get_header_field(2 * index);
  }
  [[nodiscard]] std::string_view get_description(std::size_t index) const {
    return get_header_field(2 * index + 1);
  }
  [[nodiscard]] std::string_view get_header_field(std::size_t field_index) const {
    const std::size_t begin = field_index == 0 ? 0 : header_ends[field_index - 1];
    return std::string_view(headers).substr(begin, header_ends[field_index] - begin);
  }
};

/// Whether the first 300 residues of `batch` are all A, C, G, T, U or N, unlike any protein's.
bool is_likely_nucleic(const TargetBatch& batch);

/// Encodes the unnamed sequences of `texts` from `first_index` on, until the batch has about
/// `residue_count` residues. Throws Error, naming the index, for a character that is not a residue.
TargetBatch encode_target_batch(std::span<const std::string> texts, std::size_t first_index,
                                std::size_t residue_count, Molecule molecule);

/// Reads batches of targets from several files, each in any format that contains symbols.
class TargetReader {
 public:
  /// `unknown` is `missing` or a letter: the replacement for characters that are not residues.
  TargetReader(std::vector<std::string> paths, Molecule molecule,
               const std::optional<std::string>& unknown = {}, bool drops_gaps = false);

  /// From now on, a batch ends after `part_length` residues of one target, and the next one starts
  /// with the last `overlap` of those, which must be fewer.
  void split_long_targets(std::size_t part_length, std::size_t overlap);
  [[nodiscard]] std::size_t get_part_overlap() const { return part_overlap_; }

  /// Reads until the batch has `residue_count` residues or the input ends.
  TargetBatch read_batch(std::size_t residue_count);

  [[nodiscard]] bool is_at_end() const { return !has_pending_record_; }

 private:
  void open_file(const std::string& path);
  /// Moves to the next record, opening the next file if needed. Returns false after the last one.
  bool start_record();
  /// Appends the rest of the current record, or its next part. Returns whether the record ended.
  bool read_residues(TargetBatch& batch, std::size_t& capacity);

  std::vector<std::string> paths_;
  std::size_t opened_file_count_ = 0;
  Molecule molecule_;
  bool drops_gaps_;
  std::optional<char> unknown_;
  /// For the formats that need an Alphabet; its symbols are single letters.
  std::vector<std::string_view> symbols_;
  std::optional<Alphabet> alphabet_;
  std::unique_ptr<RecordReader> reader_;
  std::uint64_t target_count_ = 0;
  bool has_pending_record_ = false;
  std::size_t part_length_ = SIZE_MAX;
  std::size_t part_overlap_ = 0;
  /// The residues with which the current record's next part starts, and their offset in the record.
  std::vector<std::uint8_t> carried_codes_;
  std::size_t carried_offset_ = 0;
};

}  // namespace vitgen
