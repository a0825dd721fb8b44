#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "vitgen/alphabet.hpp"

namespace vitgen {

/// The half-open range of steps [start, end).
struct Interval {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

/// An assembly gap is a run of at least this many Ns. A model that does not list N reads it as
/// missing data, so its states within a gap reflect only the transition probabilities.
inline constexpr std::size_t kMinGapLength = 100;

/// Returns the code of N if `alphabet` is DNA and does not list N. Other alphabets have no gaps.
std::optional<std::uint8_t> find_gap_code(const Alphabet& alphabet);

/// Finds the gaps of one sequence that arrives in consecutive blocks.
class GapFinder {
 public:
  /// The first block starts at step `position`.
  explicit GapFinder(std::uint8_t gap_code, std::uint64_t position = 0)
      : gap_code_(gap_code), trailing_run_{position, position} {}

  void scan_block(std::span<const std::uint8_t> codes);

  /// The gaps so far, in order. The next block may extend the last one.
  [[nodiscard]] std::span<const Interval> get_gaps() const { return gaps_; }
  /// The number of trailing Ns that are not yet a gap, but that the next block may make one.
  [[nodiscard]] std::size_t get_undecided_count() const {
    return trailing_run_.size() < kMinGapLength ? trailing_run_.size() : 0;
  }
  /// Frees the gaps that end before `position`.
  void discard_gaps_before(std::uint64_t position);

 private:
  void add_run(Interval run);

  std::uint8_t gap_code_;
  /// The run of Ns, possibly empty, that ends at the end of the latest block.
  Interval trailing_run_;
  std::vector<Interval> gaps_;
};

}  // namespace vitgen
