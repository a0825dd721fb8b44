#include "generator/reports/gap_finder.hpp"

#include <algorithm>

namespace vitgen {

std::optional<std::uint8_t> find_gap_code(const Alphabet& alphabet) {
  if (alphabet.get_kind() != Alphabet::Kind::dna ||
      alphabet.find_code("N") != alphabet.get_missing_code())
    return std::nullopt;
  return static_cast<std::uint8_t>(alphabet.get_missing_code());
}

void GapFinder::scan_block(std::span<const std::uint8_t> codes) {
  const std::uint64_t position = trailing_run_.end;
  const auto find_run_start = [&](std::size_t index) {
    while (index > 0 && codes[index - 1] == gap_code_) --index;
    return index == 0 ? trailing_run_.start : position + index;
  };
  // Every gap contains the block's first step or one of the steps sampled here.
  for (std::size_t index = 0; index < codes.size(); index += kMinGapLength) {
    if (codes[index] != gap_code_) continue;
    const std::uint64_t start = find_run_start(index);
    while (index < codes.size() && codes[index] == gap_code_) ++index;
    add_run({start, position + index});
  }
  trailing_run_ = {find_run_start(codes.size()), position + codes.size()};
}

void GapFinder::add_run(Interval run) {
  if (run.size() < kMinGapLength) return;
  if (!gaps_.empty() && gaps_.back().start == run.start) gaps_.pop_back();
  gaps_.push_back(run);
}

void GapFinder::discard_gaps_before(std::uint64_t position) {
  gaps_.erase(gaps_.begin(), std::ranges::lower_bound(gaps_, position, {}, &Interval::end));
}

}  // namespace vitgen
