// BED output: a row for each run of states with equal labels.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "generator/reports/label_index.hpp"
#include "generator/reports/track_formatter.hpp"
#include "runtime/io/letter_translation.hpp"
#include "runtime/support/prefetch.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace vitgen {
namespace {

constexpr std::size_t kMaskBits = 64;
constexpr std::ptrdiff_t kPrefetchDistanceBytes = 8192;

/// Returns a mask whose bit i is set if `label_tags[i + 1] != label_tags[i]`, for i < kMaskBits.
std::uint64_t compute_change_mask(const std::uint8_t* label_tags) {
  std::uint64_t equal_mask = 0;
#if defined(__SSE2__)
  for (unsigned i = 0; i < kMaskBits; i += 16) {
    const __m128i before = _mm_loadu_si128(reinterpret_cast<const __m128i*>(label_tags + i));
    const __m128i after = _mm_loadu_si128(reinterpret_cast<const __m128i*>(label_tags + i + 1));
    equal_mask |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(before, after))) << i;
  }
#else
  if (std::memcmp(label_tags, label_tags + 1, kMaskBits) == 0) return 0;
  for (unsigned i = 0; i < kMaskBits; ++i)
    equal_mask |= std::uint64_t{label_tags[i] == label_tags[i + 1]} << i;
#endif
  return ~equal_mask;
}

/// Copies `states`, which must be below 128, to `bytes`. It prefetches because it is the first
/// reader of the path.
template <class Element>
void narrow_to_bytes(const Element* __restrict states, std::size_t count,
                     std::uint8_t* __restrict bytes) {
  std::size_t first = 0;
  for (; first + kMaskBits <= count; first += kMaskBits) {
    for (std::size_t step = 0; step < kMaskBits; step += kMaskBits / sizeof(Element))
      prefetch_line(states + first + step, kPrefetchDistanceBytes);
    std::copy_n(states + first, kMaskBits, bytes + first);
  }
  std::copy(states + first, states + count, bytes + first);
}

/// The `Values` of a TrackFormatter. The value of a step is the ID of its state's label.
class LabelValues {
 public:
  static constexpr StepData kStepData = StepData::states;

  LabelValues(const Names& names, const std::optional<std::string>& selected_label)
      : labels_(names), label_cells_(labels_.get_names(), "\t", "\n", true) {
    if (selected_label) selected_label_id_ = labels_.find_label_id(*selected_label);
    if (can_use_byte_ids()) std::ranges::copy(labels_.get_label_ids(), byte_label_ids_.begin());
  }

  [[nodiscard]] bool is_selected(std::uint64_t label_id) const {
    return !selected_label_id_ || label_id == *selected_label_id_;
  }
  [[nodiscard]] std::size_t get_max_cell_size() const { return label_cells_.get_max_cell_size(); }
  char* write_cell(char* cursor, std::uint64_t label_id) const {
    return write_text(cursor, label_cells_[label_id]);
  }

  template <class Writer>
  void find_runs(const Segment& block, Writer& writer) const {
    block.visit_states([&](auto states) {
      std::array<std::uint16_t, kTrackBlockSteps + 4> run_ends;
      const std::size_t run_count = find_run_ends(states, run_ends.data());
      const std::uint32_t* const label_ids = labels_.get_label_ids().data();
      const std::uint64_t position = block.position;
      std::size_t start = 0;
      for (const std::size_t end : std::span(run_ends).first(run_count)) {
        writer.append_run({{position + start, position + end}, label_ids[states[start]]});
        start = end;
      }
    });
  }

 private:
  [[nodiscard]] bool can_use_byte_ids() const {
    return labels_.get_label_ids().size() <= kSkipLetter;
  }

  /// Writes one tag per state. Adjacent tags are equal if and only if the labels are.
  template <class Element>
  void compute_label_tags(std::span<const Element> states, std::uint8_t* label_tags) const {
    const std::size_t count = states.size();
    if (!can_use_byte_ids()) {
      const std::uint32_t* const label_ids = labels_.get_label_ids().data();
      std::uint32_t previous_label = 0;
      std::uint8_t run_index = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t label = label_ids[states[i]];
        label_tags[i] = run_index += std::exchange(previous_label, label) != label ? 1 : 0;
      }
      return;
    }
    std::array<std::uint8_t, kTrackBlockSteps> bytes;
    narrow_to_bytes(states.data(), count, labels_.has_shared_labels() ? bytes.data() : label_tags);
    if (!labels_.has_shared_labels()) return;
    translator_(byte_label_ids_, {reinterpret_cast<const char*>(bytes.data()), count},
                {label_tags, count + kMaskBits});
  }

  /// Writes the index past the end of each run, and returns the run count. Collecting all of them
  /// before formatting any lets mispredicted branches discard less work.
  template <class Element>
  std::size_t find_run_ends(std::span<const Element> states, std::uint16_t* run_ends) const {
    const std::size_t count = states.size();
    std::array<std::uint8_t, kTrackBlockSteps + kMaskBits> label_tags;
    compute_label_tags(states, label_tags.data());
    std::memset(&label_tags[count], label_tags[count - 1] ^ 1U, kMaskBits);

    std::size_t run_count = 0;
    for (std::size_t first = 0; first < count; first += kMaskBits) {
      std::uint64_t bits = compute_change_mask(&label_tags[first]);
      while (bits != 0) {
        for (int i = 0; i < 4; ++i, bits &= bits - 1) {
          run_ends[run_count] =
              static_cast<std::uint16_t>(first + 1 + std::countr_zero(bits | (1ULL << 63U)));
          run_count += bits != 0 ? 1 : 0;
        }
      }
    }
    return run_count;
  }

  LabelIndex labels_;
  TableCells label_cells_;
  std::optional<std::uint32_t> selected_label_id_;
  LetterTable byte_label_ids_{};
  Translator translator_ = get_supported_translators().front();
};

}  // namespace

std::unique_ptr<ReportFormatter> make_bed_formatter(const Names& names, TrackOptions options) {
  LabelValues values(names, options.label);
  return std::make_unique<TrackFormatter<LabelValues>>(std::move(values), std::move(options));
}

}  // namespace vitgen
