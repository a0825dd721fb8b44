#include "generator/search/profile_scan.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "generator/engines/profile_engine.hpp"
#include "generator/search/alignment_printer.hpp"
#include "generator/search/hit_store.hpp"
#include "runtime/profile/window_search.hpp"
#include "runtime/support/parallel.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// Comparisons are summed in units of 1 / kComparisonScale, so that the sum is exact in any order.
constexpr double kComparisonScale = 1 << 16;

struct PreparedProfile {
  PreparedProfile(const ProfileLibrary& library, std::size_t index, const ScanOptions& options)
      : PreparedProfile(library.load_profile(index), options) {}
  PreparedProfile(const Profile& profile, const ScanOptions& options)
      : searcher(create_searcher(profile, options.scoring, options.engine)) {
    if (options.report == SearchReportKind::alignments) printer.emplace(profile);
  }

  Searcher searcher;
  std::optional<AlignmentPrinter> printer;
};

/// Returns the overlap with which a target can be read in parts, if every profile uses windows.
std::optional<std::size_t> find_part_overlap(const ProfileLibrary& library, Scoring scoring) {
  std::size_t overlap = 0;
  for (const LibraryEntry& entry : library.get_entries()) {
    const Profile& profile = entry.header;
    if (scoring != Scoring::forward || profile.molecule == Molecule::protein) return std::nullopt;
    // Even the last part is then long enough for windows.
    overlap = std::max(overlap,
                       profile::WindowLayout(profile.molecule, entry.node_count, profile.max_length)
                           .min_target_length);
  }
  return overlap;
}

class ProfileScan {
 public:
  explicit ProfileScan(const ScanOptions& options)
      : options_(options),
        library_(options.profile_path, {.memory_limit = options.engine.runtime.memory / 8}),
        reader_(options.input_paths, library_.get_target_molecule(), options.unknown,
                options.drops_gaps),
        scheduler_(
            library_, [this](std::size_t size) { return read_batch(size); }, options.engine,
            options.observers, options.batch_size),
        profiles_(library_.size(), scheduler_.keeps_tables()),
        store_(options.engine.runtime.memory / 8),
        scaled_comparison_counts_(library_.size()) {
    if (const std::optional<std::size_t> overlap = find_part_overlap(library_, options.scoring))
      reader_.split_long_targets(std::max(options.part_length, 4 * *overlap), *overlap);
    check_profiles();
  }

  void search_and_report(const std::function<void(std::string_view)>& write_text) {
    scheduler_.run_tasks([&](const ScanTask& task) { run_task(task); });
    write_text(format_search_header(options_.report, has_strand_column_));
    // A unit of formatting is one chunk, unless the parts of a target must be merged.
    std::vector<std::span<const HitStore::Chunk>> units;
    for (std::span chunks = store_.sort_chunks(); !chunks.empty();) {
      if (split_target_lengths_.empty()) {
        units.push_back(std::exchange(chunks, chunks.subspan(1)).first(1));
      } else {
        units.push_back(take_profile_chunks(chunks, chunks.front().profile_index));
      }
    }
    const std::size_t group_size =
        4 * static_cast<std::size_t>(get_thread_count(options_.engine.runtime));
    for (std::size_t first_index = 0; first_index < units.size(); first_index += group_size) {
      std::vector<std::string> texts(std::min(group_size, units.size() - first_index));
      parallel_for(texts.size(), options_.engine.runtime, [&](std::size_t i) {
        const std::span<const HitStore::Chunk> unit = units[first_index + i];
        texts[i] = create_formatter(unit.front().profile_index)
                       .format_rows(merge_parts(store_.load_records(unit)));
      });
      for (const std::string& text : texts) write_text(text);
    }
  }

 private:
  /// Throws Error for a missing cutoff before any search, and warns of probable mistakes.
  void check_profiles() const {
    const bool needs_e_values =
        !options_.threshold.accepts_all && !options_.threshold.min_bits && !options_.cutoffs;
    const Profile* uncalibrated = nullptr;
    const Profile* repeated = nullptr;
    std::set<std::pair<std::string_view, std::string_view>> identifiers;
    for (const LibraryEntry& entry : library_.get_entries()) {
      const Profile& profile = entry.header;
      if (options_.cutoffs) get_cutoffs(profile, *options_.cutoffs, library_.get_path());
      if (uncalibrated == nullptr && !get_statistics(profile, options_.scoring))
        uncalibrated = &profile;
      if (!identifiers.emplace(profile.name, profile.accession).second) repeated = &profile;
    }
    if (needs_e_values && uncalibrated != nullptr) {
      options_.observers.report_warning(
          library_.get_path() + ": profile " + quote_text(uncalibrated->name) +
          " has no STATS, so its hits have no E-value; select them with -T");
    }
    if (repeated != nullptr) {
      options_.observers.report_warning(
          library_.get_path() + ": several profiles have the NAME " + quote_text(repeated->name) +
          " and no distinct ACC, so their rows differ only by their order");
    }
  }

  TargetBatch read_batch(std::size_t residue_count) {
    TargetBatch batch = reader_.read_batch(residue_count);
    if (batch.first_target_offset > 0)
      split_target_lengths_[batch.first_target_index] =
          batch.first_target_offset + batch.targets[0].size();
    return batch;
  }

  [[nodiscard]] HitThreshold get_threshold(std::size_t profile_index,
                                           double Cutoffs::* member) const {
    if (!options_.cutoffs) return options_.threshold;
    const Profile& profile = library_.get_entries()[profile_index].header;
    return {.min_bits = get_cutoffs(profile, *options_.cutoffs, library_.get_path()).*member};
  }

  [[nodiscard]] double get_search_space(std::size_t profile_index) const {
    return options_.search_space.value_or(
        static_cast<double>(scaled_comparison_counts_[profile_index]) / kComparisonScale);
  }

  void count_comparisons(const ScanTask& task, const Searcher& searcher) {
    double count = 0;
    for (const Residues& target : task.batch->targets) {
      double target_count = searcher.count_comparisons(target.size(), options_.both_strands);
      if (&target == task.batch->targets.data() && task.batch->first_target_offset > 0)
        target_count *= 1 - static_cast<double>(reader_.get_part_overlap()) /
                                static_cast<double>(target.size());
      count += std::rint(target_count * kComparisonScale);
    }
    scaled_comparison_counts_[task.profile_index] += static_cast<std::uint64_t>(count);
  }

  void run_task(const ScanTask& task) {
    const TargetBatch& batch = *task.batch;
    const auto prepared =
        profiles_.get_or_create(task.profile_index, library_, task.profile_index, options_);
    const Searcher& searcher = prepared->searcher;
    count_comparisons(task, searcher);
    const bool is_forward = options_.scoring == Scoring::forward;
    const bool accepts_all = options_.threshold.accepts_all;
    // The comparisons so far are a lower bound on the search space.
    const Selection selection{
        get_threshold(task.profile_index, &Cutoffs::sequence_bits)
            .compute_min_bits(searcher.statistics(), get_search_space(task.profile_index)),
        options_.filter.value_or(is_forward && !accepts_all), options_.both_strands};
    std::vector<Hit> hits = searcher.search(batch.targets, selection, task.uses_threads);
    if (is_forward && !accepts_all)
      std::erase_if(hits, [](const Hit& hit) { return hit.domains.empty(); });
    if (!is_forward && options_.report != SearchReportKind::scores) {
      parallel_for(hits.size(), options_.engine.runtime, [&](std::size_t i) {
        hits[i].domains = searcher.domains(batch.targets[hits[i].target], hits[i].strand);
      });
    }
    std::vector<HitRecord> records;
    records.reserve(hits.size());
    for (Hit& hit : hits) records.push_back(create_record(task, *prepared, hit));
    store_.add_records(task.profile_index, task.batch_index, records);
  }

  [[nodiscard]] HitRecord create_record(const ScanTask& task, const PreparedProfile& prepared,
                                        Hit& hit) const {
    const TargetBatch& batch = *task.batch;
    const Residues target = batch.targets[hit.target];
    HitRecord record{{task.profile_index, batch.first_target_index + hit.target, target.size(),
                      hit.strand, hit.bits},
                     std::string(batch.get_name(hit.target))};
    if (options_.report == SearchReportKind::scores) return record;
    for (Domain& domain : hit.domains) {
      AlignmentLines lines = prepared.printer
                                 ? prepared.printer->create_lines(domain, target, hit.strand)
                                 : AlignmentLines{};
      if (hit.target == 0 && batch.first_target_offset > 0)
        profile::shift_domain(domain, batch.first_target_offset);
      record.domains.push_back({std::move(domain), std::move(lines)});
    }
    return record;
  }

  /// Combines the records of each target that was read in parts into one for each strand.
  [[nodiscard]] std::vector<HitRecord> merge_parts(std::vector<HitRecord> records) const {
    if (split_target_lengths_.empty()) return records;
    const auto get_key = [](const HitRecord& record) {
      return std::pair(record.summary.target_index, record.summary.strand);
    };
    std::ranges::stable_sort(records, {}, get_key);
    // append_copies takes copies by ascending position, which is the reverse of the minus strand.
    const auto reverse_minus_strand = [](HitRecord& record) {
      if (record.summary.strand == Strand::minus) std::ranges::reverse(record.domains);
    };
    std::vector<HitRecord> merged;
    for (HitRecord& record : records) {
      reverse_minus_strand(record);
      if (const auto found = split_target_lengths_.find(record.summary.target_index);
          found != split_target_lengths_.end())
        record.summary.target_length = found->second;
      if (merged.empty() || get_key(merged.back()) != get_key(record)) {
        merged.push_back(std::move(record));
        continue;
      }
      merged.back().summary.bits = std::max(merged.back().summary.bits, record.summary.bits);
      profile::append_copies(merged.back().domains, std::move(record.domains),
                             &AlignedDomain::domain);
    }
    std::ranges::for_each(merged, reverse_minus_strand);
    return merged;
  }

  [[nodiscard]] SearchReportFormatter create_formatter(std::size_t profile_index) const {
    const LibraryEntry& entry = library_.get_entries()[profile_index];
    const bool selects_domains = options_.scoring == Scoring::forward &&
                                 (options_.cutoffs || entry.header.molecule != Molecule::protein);
    return {entry,
            options_.scoring,
            options_.report,
            has_strand_column_,
            get_threshold(profile_index, &Cutoffs::sequence_bits),
            selects_domains ? get_threshold(profile_index, &Cutoffs::domain_bits)
                            : HitThreshold{.accepts_all = true},
            get_search_space(profile_index)};
  }

  const ScanOptions& options_;
  ProfileLibrary library_;
  bool has_strand_column_ = library_.get_target_molecule() != Molecule::protein;
  TargetReader reader_;
  ScanScheduler scheduler_;
  ProfileCache<PreparedProfile> profiles_;
  HitStore store_;
  std::vector<std::atomic<std::uint64_t>> scaled_comparison_counts_;
  /// The length of each target that was read in parts, by index.
  std::map<std::uint64_t, std::size_t> split_target_lengths_;
};

}  // namespace

void scan_profiles(const ScanOptions& options,
                   const std::function<void(std::string_view)>& write_text) {
  ProfileScan(options).search_and_report(write_text);
}

}  // namespace vitgen
