// Searches a long DNA or RNA target for copies of a profile, each scored alone, as nhmmer does.
// The filters run on overlapping windows, and domains are defined around those that pass.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "runtime/profile/forward_pipeline.hpp"

namespace vitgen::profile {

/// The window sizes of one profile, in residues.
struct WindowLayout {
  /// `max_length` is Profile::max_length.
  WindowLayout(Molecule molecule, std::size_t node_count, std::size_t max_length);

  [[nodiscard]] bool uses_windows(std::size_t target_length) const {
    return target_length >= min_target_length;
  }
  /// The number of comparisons of one strand of a target.
  [[nodiscard]] double count_comparisons(std::size_t target_length) const {
    return uses_windows(target_length)
               ? static_cast<double>(target_length) / static_cast<double>(copy_length)
               : 1;
  }

  /// A bound on the length of a copy. Copies are scored as if in a target of this length.
  std::size_t copy_length;
  /// A filter window has `stride` + `overlap` residues, so nearly every copy lies within one.
  std::size_t overlap;
  std::size_t stride;
  /// Infinite for a protein profile.
  std::size_t min_target_length;
};

/// Converts coordinates on the reverse complement of `length` residues to those of the residues.
void reflect_domain(Domain& domain, std::size_t length);
void shift_domain(Domain& domain, std::size_t offset);

/// Returns the copies on one strand of `target`, by ascending position on the plus strand.
std::vector<Domain> find_copies(const ForwardPipeline& pipeline, const WindowLayout& layout,
                                Residues target, Strand strand, bool uses_filters,
                                const Options& options);

/// Appends the copies of a later, possibly overlapping part of the same strand. Of two copies that
/// share more than half of the shorter one, only the better is kept. `get_domain` maps an element
/// to its Domain.
template <class Copy, class GetDomain = std::identity>
void append_copies(std::vector<Copy>& copies, std::vector<Copy> later_copies,
                   const GetDomain& get_domain = {}) {
  const auto get_range = [&](const Copy& copy) {
    const Domain& domain = std::invoke(get_domain, copy);
    return std::pair<std::size_t, std::size_t>(std::minmax(domain.seq_from, domain.seq_to));
  };
  const auto get_bits = [&](const Copy& copy) { return std::invoke(get_domain, copy).bits; };
  const auto earlier_count = std::ssize(copies);
  auto first_changed_index = earlier_count;
  for (Copy& later : later_copies) {
    const auto [low, high] = get_range(later);
    bool is_duplicate = false;
    for (auto end = earlier_count; !is_duplicate && end > 0; --end) {
      const auto i = end - 1;
      if (get_range(copies[i]).second < low) break;
      first_changed_index = std::min(first_changed_index, i);
      const auto [other_low, other_high] = get_range(copies[i]);
      is_duplicate = 2 * std::min(high, other_high) >
                     2 * std::max(low, other_low) + std::min(high - low, other_high - other_low);
      if (is_duplicate && get_bits(later) > get_bits(copies[i])) std::swap(copies[i], later);
    }
    if (!is_duplicate) copies.push_back(std::move(later));
  }
  std::ranges::sort(copies.begin() + first_changed_index, copies.end(), {}, get_range);
}

}  // namespace vitgen::profile
