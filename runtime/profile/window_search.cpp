#include "runtime/profile/window_search.hpp"

#include <limits>

#include "runtime/support/rounding.hpp"

namespace vitgen::profile {
namespace {

/// nhmmer's thresholds, for a window of WindowLayout::copy_length residues.
constexpr FilterOptions kWindowFilters{0.02, 3e-3, 3e-5};
constexpr std::size_t kResiduesPerTask = std::size_t{1} << 18;
/// The posterior of a weak copy falls as its region grows, so a region has at most this many
/// strides.
constexpr std::size_t kMaxRegionStrideCount = 16;

struct Interval {
  std::size_t begin;
  std::size_t end;
};

/// Returns the indices of the windows that pass the filters, of those that start in `part`.
std::vector<std::size_t> filter_windows(const ForwardPipeline& pipeline, const WindowLayout& layout,
                                        Residues target, Interval part, Strand strand,
                                        const Options& options) {
  Residues residues =
      target.subspan(part.begin, std::min(part.end + layout.overlap, target.size()) - part.begin);
  std::vector<std::uint8_t> minus_strand;
  if (strand == Strand::minus) residues = minus_strand = compute_reverse_complement(residues);
  std::vector<Residues> windows;
  for (std::size_t offset = 0; offset < part.end - part.begin; offset += layout.stride) {
    const std::size_t length = std::min(layout.stride + layout.overlap, residues.size() - offset);
    windows.push_back(residues.subspan(
        strand == Strand::plus ? offset : residues.size() - offset - length, length));
  }
  // A P-value is proportional to the length of the window.
  const double scale =
      static_cast<double>(layout.stride + layout.overlap) / static_cast<double>(layout.copy_length);
  std::vector<std::size_t> indices = pipeline.filter_targets(
      windows,
      {scale * kWindowFilters.msv_p_value, scale * kWindowFilters.viterbi_p_value,
       scale * kWindowFilters.forward_p_value},
      options);
  for (std::size_t& index : indices) index += part.begin / layout.stride;
  return indices;
}

/// Merges the windows that pass, each extended so that it contains any copy that it overlaps.
std::vector<Interval> find_regions(const ForwardPipeline& pipeline, const WindowLayout& layout,
                                   Residues target, Strand strand, bool uses_filters,
                                   const Options& options) {
  const std::size_t part_length = round_up(kResiduesPerTask, layout.stride);
  std::vector<std::vector<std::size_t>> windows_by_part(ceil_divide(target.size(), part_length));
  parallel_for(windows_by_part.size(), options, [&](std::size_t i) {
    const Interval part{i * part_length, std::min((i + 1) * part_length, target.size())};
    if (uses_filters) {
      windows_by_part[i] = filter_windows(pipeline, layout, target, part, strand, options);
      return;
    }
    for (std::size_t offset = part.begin; offset < part.end; offset += layout.stride)
      windows_by_part[i].push_back(offset / layout.stride);
  });
  std::vector<Interval> regions;
  for (const std::vector<std::size_t>& windows : windows_by_part) {
    for (const std::size_t window_index : windows) {
      const std::size_t offset = window_index * layout.stride;
      const Interval window{
          offset - std::min(offset, layout.copy_length),
          std::min(offset + layout.stride + layout.overlap + layout.copy_length, target.size())};
      if (!regions.empty() && window.begin < regions.back().end &&
          window.end - regions.back().begin <= kMaxRegionStrideCount * layout.stride) {
        regions.back().end = window.end;
      } else {
        regions.push_back(window);
      }
    }
  }
  return regions;
}

std::vector<Domain> find_region_copies(const ForwardPipeline& pipeline, const WindowLayout& layout,
                                       Residues region, Strand strand, const Options& options) {
  std::vector<std::uint8_t> minus_strand;
  if (strand == Strand::minus) region = minus_strand = compute_reverse_complement(region);
  std::vector<Domain> copies = std::move(
      pipeline
          .search_targets({&region, 1}, kNoFilters, {.window_length = layout.copy_length}, options)
          .at(0)
          .hit.domains);
  if (strand == Strand::minus) {
    for (Domain& copy : copies) reflect_domain(copy, region.size());
  }
  return copies;
}

}  // namespace

WindowLayout::WindowLayout(Molecule molecule, std::size_t node_count, std::size_t max_length)
    // The default is about what hmmbuild computes with its default priors.
    : copy_length(max_length > 0 ? std::max(max_length, node_count) : node_count * 5 / 4 + 300),
      overlap(node_count + node_count / 4),
      stride(std::max(copy_length, 3 * overlap)),
      min_target_length(molecule == Molecule::protein ? std::numeric_limits<std::size_t>::max()
                                                      : 4 * copy_length + 1) {}

void reflect_domain(Domain& domain, std::size_t length) {
  for (std::size_t* position :
       {&domain.seq_from, &domain.seq_to, &domain.env_from, &domain.env_to}) {
    if (*position != 0) *position = length + 1 - *position;
  }
}

void shift_domain(Domain& domain, std::size_t offset) {
  for (std::size_t* position : {&domain.seq_from, &domain.seq_to, &domain.env_from, &domain.env_to})
    *position += offset;
}

std::vector<Domain> find_copies(const ForwardPipeline& pipeline, const WindowLayout& layout,
                                Residues target, Strand strand, bool uses_filters,
                                const Options& options) {
  const std::vector<Interval> regions =
      find_regions(pipeline, layout, target, strand, uses_filters, options);
  std::vector<std::vector<Domain>> copies_by_region(regions.size());
  parallel_for(regions.size(), options, [&](std::size_t i) {
    const auto [begin, end] = regions[i];
    copies_by_region[i] =
        find_region_copies(pipeline, layout, target.subspan(begin, end - begin), strand, options);
    for (Domain& copy : copies_by_region[i]) shift_domain(copy, begin);
  });
  std::vector<Domain> copies;
  for (std::vector<Domain>& region_copies : copies_by_region)
    append_copies(copies, std::move(region_copies));
  return copies;
}

}  // namespace vitgen::profile
