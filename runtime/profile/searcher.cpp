#include <algorithm>
#include <iterator>
#include <utility>

#include "runtime/profile/residue_encoding.hpp"
#include "runtime/profile/viterbi_pipeline.hpp"
#include "runtime/profile/window_search.hpp"
#include "runtime/support/parallel.hpp"
#include "vitgen/search.hpp"

namespace vitgen {

struct Searcher::Impl {
  Impl(const Profile& profile, const SearchOptions& options, profile::Backend backend);

  /// Searches one strand of consecutive targets, whose indices start at `first_index`.
  [[nodiscard]] std::vector<Hit> search_slice(std::span<const Residues> targets,
                                              std::size_t first_index, Strand strand,
                                              const Selection& selection,
                                              const Options& options) const;
  [[nodiscard]] std::vector<Hit> search_forward(std::span<const Residues> targets,
                                                std::size_t first_index, Strand strand,
                                                const Selection& selection,
                                                const Options& options) const;

  Molecule molecule;
  std::size_t node_count;
  std::optional<ScoreDistribution> statistics;
  profile::WindowLayout window_layout;
  /// The size limits of a slice, which is one thread's task: large enough to fill the lanes and to
  /// amortise scheduling, and small enough to check for cancellation often.
  std::size_t max_slice_residue_count;
  std::size_t min_slice_cell_count;
  Options runtime;
  /// Exactly one is set.
  std::optional<profile::ForwardPipeline> forward_pipeline;
  std::optional<profile::ViterbiPipeline> viterbi_pipeline;
};

namespace {

/// Returns the index of the first target of each slice of about `slice_residue_count` residues,
/// followed by targets.size().
std::vector<std::size_t> compute_slice_bounds(std::span<const Residues> targets,
                                              std::size_t slice_residue_count) {
  std::vector<std::size_t> bounds{0};
  std::size_t residue_count = 0;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    residue_count += targets[i].size();
    if (residue_count <= slice_residue_count && i + 1 < targets.size()) continue;
    bounds.push_back(i + 1);
    residue_count = 0;
  }
  return bounds;
}

/// Replaces each of `targets` by its reverse complement, and returns the storage of those.
std::vector<std::vector<std::uint8_t>> reverse_strands(std::span<Residues> targets) {
  std::vector<std::vector<std::uint8_t>> minus_strands;
  minus_strands.reserve(targets.size());
  for (Residues& target : targets)
    target = minus_strands.emplace_back(compute_reverse_complement(target));
  return minus_strands;
}

/// A target that is searched in windows has the score of its best copy.
Hit create_windowed_hit(std::size_t index, Strand strand, std::vector<Domain> copies) {
  Hit hit{index, strand, profile::kImpossibleScore, 0, std::move(copies)};
  if (hit.domains.empty()) return hit;
  if (strand == Strand::minus) std::ranges::reverse(hit.domains);
  const Domain& best = *std::ranges::max_element(hit.domains, {}, &Domain::bits);
  hit.bits = best.bits;
  hit.bias = best.bias;
  return hit;
}

}  // namespace

Searcher::Impl::Impl(const Profile& profile, const SearchOptions& options, profile::Backend backend)
    : molecule(profile.molecule),
      node_count(profile.get_node_count()),
      statistics(get_statistics(profile, options.scoring)),
      window_layout(molecule, node_count, profile.max_length),
      // An accelerator is most efficient with all the targets in one slice.
      max_slice_residue_count(std::size_t{1} << (backend.create_aligner ? 27 : 21)),
      min_slice_cell_count(std::size_t{1} << (backend.create_aligner ? 40 : 24)),
      runtime(options.runtime) {
  require_supported_isa(runtime.get_effective_isa());
  if (options.scoring != Scoring::forward) {
    viterbi_pipeline.emplace(profile, options, std::move(backend));
  } else if (options.use_float64) {
    throw Error(
        "Forward scores are computed in float32, as in HMMER; for float64 precision or the "
        "reference engine, select the score viterbi, msv or ssv");
  } else {
    forward_pipeline.emplace(profile, runtime.get_effective_isa(), std::move(backend));
  }
}

std::vector<Hit> Searcher::Impl::search_slice(std::span<const Residues> targets,
                                              std::size_t first_index, Strand strand,
                                              const Selection& selection,
                                              const Options& options) const {
  if (forward_pipeline) return search_forward(targets, first_index, strand, selection, options);
  if (strand == Strand::plus)
    return viterbi_pipeline->search_targets(targets, first_index, selection, options);
  std::vector<Residues> minus_targets(targets.begin(), targets.end());
  const auto storage = reverse_strands(minus_targets);
  std::vector<Hit> hits =
      viterbi_pipeline->search_targets(minus_targets, first_index, selection, options);
  for (Hit& hit : hits) hit.strand = Strand::minus;
  return hits;
}

std::vector<Hit> Searcher::Impl::search_forward(std::span<const Residues> targets,
                                                std::size_t first_index, Strand strand,
                                                const Selection& selection,
                                                const Options& options) const {
  const bool has_threshold = selection.min_bits > profile::kImpossibleScore;
  const bool uses_filters = selection.filter.value_or(has_threshold);
  std::vector<Hit> hits;
  std::vector<Residues> whole_targets(targets.begin(), targets.end());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    profile::validate_target(targets[i], molecule, first_index + i);
    if (targets[i].empty()) hits.push_back({first_index + i, strand, profile::kImpossibleScore});
    if (!window_layout.uses_windows(targets[i].size())) continue;
    whole_targets[i] = {};
    hits.push_back(
        create_windowed_hit(first_index + i, strand,
                            profile::find_copies(*forward_pipeline, window_layout, targets[i],
                                                 strand, uses_filters, options)));
  }
  const auto storage =
      reverse_strands(strand == Strand::minus ? whole_targets : std::span<Residues>());
  for (profile::ScoredTarget& result : forward_pipeline->search_targets(
           whole_targets, uses_filters ? profile::FilterOptions{} : profile::kNoFilters, {},
           options)) {
    Hit& hit = hits.emplace_back(std::move(result.hit));
    if (strand == Strand::minus) {
      for (Domain& domain : hit.domains)
        profile::reflect_domain(domain, targets[hit.target].size());
    }
    hit.target += first_index;
    hit.strand = strand;
  }
  // As in hmmsearch, a target without a domain is no hit.
  if (has_threshold || uses_filters) {
    std::erase_if(
        hits, [&](const Hit& hit) { return hit.domains.empty() || hit.bits < selection.min_bits; });
  }
  std::ranges::sort(hits, {}, &Hit::target);
  return hits;
}

Searcher::Searcher(const Profile& profile, const SearchOptions& options, profile::Backend backend)
    : impl_(std::make_shared<const Impl>(profile, options, std::move(backend))) {}

std::vector<std::uint8_t> Searcher::encode(std::string_view letters) const {
  return encode_residues(impl_->molecule, letters);
}

double Searcher::score(Residues target) const { return score(std::span(&target, 1)).front(); }

std::vector<double> Searcher::score(std::span<const Residues> targets) const {
  std::vector<double> bits;
  bits.reserve(targets.size());
  for (const Hit& hit : search(targets, {.both_strands = false})) bits.push_back(hit.bits);
  return bits;
}

std::vector<Hit> Searcher::search(std::span<const Residues> targets, const Selection& selection,
                                  bool use_threads) const {
  const std::size_t strand_count =
      selection.both_strands && impl_->molecule != Molecule::protein ? 2 : 1;
  std::size_t total_residue_count = 0;
  for (const Residues target : targets) total_residue_count += target.size();
  const std::size_t min_slice_residue_count = impl_->min_slice_cell_count / impl_->node_count;
  Options options = impl_->runtime;
  if (total_residue_count < min_slice_residue_count) options.threads = 1;
  const std::size_t worker_count = use_threads ? get_thread_count(options) : 1;
  const std::size_t residues_per_slice =
      worker_count == 1
          ? total_residue_count
          : std::max(total_residue_count / (2 * worker_count), min_slice_residue_count);
  const std::vector<std::size_t> bounds =
      compute_slice_bounds(targets, std::min(residues_per_slice, impl_->max_slice_residue_count));
  std::vector<std::vector<Hit>> hits_by_task((bounds.size() - 1) * strand_count);
  // The windows of a long target run in a nested parallel loop, on any idle threads.
  parallel_for(hits_by_task.size(), options, [&](std::size_t task_index) {
    const std::size_t first_index = bounds[task_index / strand_count];
    const auto slice =
        targets.subspan(first_index, bounds[task_index / strand_count + 1] - first_index);
    hits_by_task[task_index] = impl_->search_slice(
        slice, first_index, task_index % strand_count == 0 ? Strand::plus : Strand::minus,
        selection, options);
  });

  std::vector<Hit> hits;
  for (std::vector<Hit>& task_hits : hits_by_task)
    std::ranges::move(task_hits, std::back_inserter(hits));
  if (strand_count == 2) std::ranges::stable_sort(hits, {}, &Hit::target);
  return hits;
}

std::vector<Domain> Searcher::domains(Residues target, Strand strand) const {
  if (strand == Strand::minus && impl_->molecule == Molecule::protein)
    throw Error("strand must be Strand::plus for a protein profile");
  if (impl_->forward_pipeline)
    return impl_->search_forward({&target, 1}, 0, strand, {}, impl_->runtime).at(0).domains;
  if (strand == Strand::plus) return impl_->viterbi_pipeline->find_domains(target, impl_->runtime);
  std::vector<Domain> domains =
      impl_->viterbi_pipeline->find_domains(compute_reverse_complement(target), impl_->runtime);
  for (Domain& domain : domains) profile::reflect_domain(domain, target.size());
  return domains;
}

const std::optional<ScoreDistribution>& Searcher::statistics() const { return impl_->statistics; }

double Searcher::count_comparisons(std::size_t length, bool both_strands) const {
  return (both_strands && impl_->molecule != Molecule::protein ? 2 : 1) *
         (impl_->forward_pipeline ? impl_->window_layout.count_comparisons(length) : 1);
}

}  // namespace vitgen
