#include "generator/formats/target_reader.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "runtime/io/fasta_reader.hpp"
#include "runtime/io/readers.hpp"
#include "runtime/profile/residue_encoding.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// Every character that may be a residue.
constexpr std::string_view kResidueCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz*._~";

/// Each record adds this many residues to a batch's size, so that empty records also fill it.
constexpr std::size_t kRecordOverhead = 8;
/// Extra buffer capacity, in residues, which usually suffices for a batch's last record.
constexpr std::size_t kExtraCapacity = 1 << 14;

std::string format_residue_hint(Molecule molecule, char character) {
  if (is_gap_character(character))
    return "it is an alignment gap; to remove gaps, pass --drop-gaps";
  if (is_digit(character)) return "the text mixes letters and numbers; remove the numbers";
  if (molecule != Molecule::protein && find_target_code(Molecule::protein, character))
    return "the profile is for DNA or RNA, so the input must not be protein";
  return "to read such characters as X, pass --unknown missing";
}

LetterEncoding create_letter_table(Molecule molecule, std::optional<std::uint8_t> unknown,
                                   bool drops_gaps) {
  LetterEncoding letters{.unknown_code = unknown, .reads_descriptions = true};
  for (std::size_t byte = 0; byte < letters.table.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    letters.table[byte] = is_space(c) || (drops_gaps && is_gap_character(c))
                              ? kSkipLetter
                              : find_target_code(molecule, c).value_or(kUnknownLetter);
  }
  letters.format_hint = [molecule](std::string_view character, std::string_view /*context*/) {
    return format_residue_hint(molecule, character[0]);
  };
  return letters;
}

void reallocate_codes(TargetBatch& batch, std::size_t capacity) {
  void* const memory = std::realloc(batch.codes.get(), capacity);
  if (memory == nullptr) throw std::bad_alloc();
  std::ignore = batch.codes.release();
  batch.codes.reset(static_cast<std::uint8_t*>(memory));
}

}  // namespace

bool is_likely_nucleic(const TargetBatch& batch) {
  constexpr std::size_t kSampleSize = 300;
  constexpr std::string_view kBases = "ACGTUN";
  std::size_t sampled_count = 0;
  for (const Residues target : batch.targets) {
    for (const std::uint8_t code : target) {
      if (!kBases.contains(kTargetLetters[code])) return false;
      if (++sampled_count == kSampleSize) return true;
    }
  }
  return false;
}

TargetBatch encode_target_batch(std::span<const std::string> texts, std::size_t first_index,
                                std::size_t residue_count, Molecule molecule) {
  std::size_t end_index = first_index;
  std::size_t capacity = 0;
  while (end_index < texts.size() && capacity < residue_count)
    capacity += texts[end_index++].size() + kRecordOverhead;
  TargetBatch batch;
  reallocate_codes(batch, capacity + 1);
  batch.first_target_index = first_index;
  batch.is_last = end_index == texts.size();
  for (std::size_t i = first_index; i < end_index; ++i) {
    std::vector<std::uint8_t> codes;
    try {
      codes = encode_residues(molecule, texts[i]);
    } catch (const Error& error) {
      throw Error("target " + std::to_string(i) + ": " + error.what());
    }
    batch.targets.emplace_back(batch.codes.get() + batch.residue_count, codes.size());
    std::ranges::copy(codes, batch.codes.get() + batch.residue_count);
    batch.residue_count += codes.size();
    batch.append_header("", "");
  }
  return batch;
}

TargetReader::TargetReader(std::vector<std::string> paths, Molecule molecule,
                           const std::optional<std::string>& unknown, bool drops_gaps)
    : paths_(std::move(paths)), molecule_(molecule), drops_gaps_(drops_gaps) {
  if (unknown) {
    unknown_ = *unknown == "missing" ? 'X' : unknown->size() == 1 ? unknown->front() : ' ';
    if (!find_target_code(molecule, *unknown_)) {
      throw Error("--unknown must be 'missing' or one letter of the profile's alphabet, not " +
                  quote_text(*unknown));
    }
  }
  has_pending_record_ = start_record();
}

void TargetReader::open_file(const std::string& path) {
  ByteSource source = ByteSource::open_file(path);
  const auto set_alphabet = [&](std::string_view letters) {
    symbols_.clear();
    for (const char& letter : letters) {
      if (find_target_code(molecule_, letter) && !(drops_gaps_ && is_gap_character(letter)))
        symbols_.emplace_back(&letter, 1);
    }
    return Encoding{.alphabet = &alphabet_.emplace(symbols_),
                    .options = {.split = Split::characters, .drops_gaps = drops_gaps_}};
  };
  Encoding encoding = set_alphabet(kResidueCharacters);
  const InputFormat format = detect_format(source, encoding);
  if (format == InputFormat::fasta) {
    alphabet_.reset();
    reader_ = create_fasta_reader(
        std::move(source),
        create_letter_table(molecule_,
                            unknown_ ? find_target_code(molecule_, *unknown_) : std::nullopt,
                            drops_gaps_));
  } else {
    // In numeric formats, a symbol is an index into the profile's residue letters.
    if (format != InputFormat::text) encoding = set_alphabet(get_residue_letters(molecule_));
    if (unknown_ && format == InputFormat::text)
      encoding.unknown_code = alphabet_->find_code({&*unknown_, 1});
    reader_ = open_record_reader(std::move(source), encoding, format);
  }
  reader_->set_first_record_index(target_count_);
}

bool TargetReader::start_record() {
  while (!reader_ || !reader_->advance_to_next_record()) {
    reader_.reset();
    if (opened_file_count_ == paths_.size()) return false;
    open_file(paths_[opened_file_count_++]);
  }
  return true;
}

void TargetReader::split_long_targets(std::size_t part_length, std::size_t overlap) {
  VITGEN_ASSERT(0 < overlap && overlap < part_length);
  part_length_ = part_length;
  part_overlap_ = overlap;
}

bool TargetReader::read_residues(TargetBatch& batch, std::size_t& capacity) {
  std::size_t& size = batch.residue_count;
  const std::size_t max_size = size + std::min(part_length_, SIZE_MAX - size);
  if (capacity - size <= carried_codes_.size())
    reallocate_codes(batch, capacity += carried_codes_.size() + 1);
  std::ranges::copy(carried_codes_, batch.codes.get() + size);
  size += carried_codes_.size();
  const std::size_t start = size;
  while ((size += reader_->read_steps(batch.codes.get() + size,
                                      std::min(capacity, max_size) - size)) == capacity &&
         size < max_size)
    reallocate_codes(batch, capacity *= 2);
  if (alphabet_) {
    for (std::uint8_t& code : std::span(batch.codes.get() + start, size - start))
      code = *find_target_code(molecule_, code < symbols_.size() ? symbols_[code][0] : 'X');
  }
  const bool has_ended = size < max_size;
  carried_codes_.assign(batch.codes.get() + size - (has_ended ? 0 : part_overlap_),
                        batch.codes.get() + size);
  carried_offset_ = has_ended ? 0 : carried_offset_ + part_length_ - part_overlap_;
  return has_ended;
}

TargetBatch TargetReader::read_batch(std::size_t residue_count) {
  TargetBatch batch;
  batch.first_target_index = target_count_;
  batch.first_target_offset = carried_offset_;
  std::size_t capacity = residue_count + kExtraCapacity;
  reallocate_codes(batch, capacity);
  std::vector<std::size_t> end_offsets;
  while (has_pending_record_ &&
         batch.residue_count + kRecordOverhead * end_offsets.size() < residue_count) {
    const bool has_ended = read_residues(batch, capacity);
    end_offsets.push_back(batch.residue_count);
    batch.append_header(reader_->get_name(), reader_->get_description());
    if (!has_ended) break;
    ++target_count_;
    has_pending_record_ = start_record();
  }
  if (batch.residue_count < capacity / 2) reallocate_codes(batch, batch.residue_count + 1);
  batch.targets.reserve(end_offsets.size());
  std::size_t start = 0;
  for (const std::size_t end : end_offsets) {
    batch.targets.emplace_back(batch.codes.get() + start, end - start);
    start = end;
  }
  batch.is_last = !has_pending_record_;
  if (paths_.size() == 1)
    batch.fraction_read = reader_ ? reader_->get_source().get_progress_fraction() : 1;
  return batch;
}

}  // namespace vitgen
