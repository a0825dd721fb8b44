#include "generator/search/hmmer_search.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "generator/engines/profile_engine.hpp"
#include "generator/search/alignment_printer.hpp"
#include "generator/search/hit_store.hpp"
#include "generator/search/hmmer_thresholds.hpp"
#include "runtime/profile/forward_pipeline.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// With at most this many targets in a batch, most profiles have none that passes the MSV filter.
constexpr std::size_t kMaxPrefilteredTargetCount = 16;
/// hmmscan writes its results after this many residues, or after each batch if that is larger.
constexpr std::size_t kScanRoundResidueCount = std::size_t{1} << 22;

using FilterCounts = std::array<std::atomic<std::uint64_t>, profile::kFilterCount>;

struct PreparedProfile {
  PreparedProfile(const ProfileLibrary& library, std::size_t index, const EngineOptions& engine)
      : parameters(library.load_profile(index)),
        pipeline(parameters, engine.runtime.get_effective_isa(),
                 create_profile_backend(parameters, engine)) {}

  Profile parameters;
  profile::ForwardPipeline pipeline;
  profile::Lazy<AlignmentPrinter> printer;
};

void count_passed_filters(FilterCounts& counts, std::uint8_t passed_filter_count) {
  for (std::size_t i = 0; i < passed_filter_count; ++i)
    counts[i].fetch_add(1, std::memory_order_relaxed);
}

HmmerRecordName get_profile_name(const LibraryEntry& entry) {
  return {entry.header.name, entry.header.accession, entry.header.description, entry.node_count};
}

class HmmerSearch {
 public:
  HmmerSearch(const ProfileLibrary& library, const BatchReader& read_batch,
              const HmmerOptions& options)
      : library_(library),
        options_(options),
        scheduler_(library, read_batch, options.engine, options.observers, options.batch_size),
        profiles_(library.size(), scheduler_.keeps_tables()) {}

  void run_hmmsearch(const std::function<void(const QueryResult&)>& consume_result) {
    HitStore store(options_.engine.runtime.memory / 8);
    std::vector<FilterCounts> filter_counts(library_.size());
    std::atomic<std::uint64_t> target_count = 0;
    std::atomic<std::uint64_t> residue_count = 0;
    scheduler_.run_tasks([&](const ScanTask& task) {
      if (task.profile_index == 0) {
        target_count += task.batch->targets.size();
        residue_count += task.batch->residue_count;
      }
      std::vector<std::uint8_t> passed_filter_counts(task.batch->targets.size());
      store.add_records(task.profile_index, task.batch_index,
                        search_batch(task, passed_filter_counts));
      for (const std::uint8_t count : passed_filter_counts)
        count_passed_filters(filter_counts[task.profile_index], count);
    });
    std::span chunks = store.sort_chunks();
    for (std::size_t i = 0; i < library_.size(); ++i) {
      consume_result(create_result({.query = get_profile_name(library_.get_entries()[i]),
                                    .target_count = target_count,
                                    .total_target_length = residue_count},
                                   filter_counts[i],
                                   store.load_records(take_profile_chunks(chunks, i))));
    }
  }

  void run_hmmscan(const std::function<void(const QueryResult&)>& consume_result) {
    const std::uint64_t node_count = library_.count_nodes();
    while (!scheduler_.is_at_end()) {
      for (auto& [batch_index, results] : scan_round()) {
        const TargetBatch& batch = *results.batch;
        for (std::size_t i = 0; i < batch.targets.size(); ++i) {
          consume_result(create_result(
              {.query = {std::string(batch.get_name(i)), "", std::string(batch.get_description(i)),
                         batch.targets[i].size()},
               .target_count = library_.size(),
               .total_target_length = node_count},
              results.filter_counts[i], std::move(results.records[i])));
        }
      }
    }
  }

 private:
  /// The results of hmmscan for each sequence of a batch.
  struct BatchResults {
    explicit BatchResults(const std::shared_ptr<const TargetBatch>& targets)
        : batch(targets), filter_counts(batch->targets.size()), records(batch->targets.size()) {}

    std::shared_ptr<const TargetBatch> batch;
    std::vector<FilterCounts> filter_counts;
    std::vector<std::vector<HitRecord>> records;
  };

  std::map<std::size_t, BatchResults> scan_round() {
    std::mutex mutex;
    std::map<std::size_t, BatchResults> results_by_batch;
    const std::size_t residue_count =
        std::min(kScanRoundResidueCount, options_.engine.runtime.memory / 64);
    scheduler_.run_tasks(
        [&](const ScanTask& task) {
          std::vector<std::uint8_t> passed_filter_counts(task.batch->targets.size());
          std::vector<HitRecord> records = search_batch(task, passed_filter_counts);
          std::unique_lock lock(mutex);
          BatchResults& results =
              results_by_batch.try_emplace(task.batch_index, task.batch).first->second;
          for (HitRecord& record : records)
            results.records[record.summary.target_index - task.batch->first_target_index].push_back(
                std::move(record));
          lock.unlock();
          for (std::size_t i = 0; i < passed_filter_counts.size(); ++i)
            count_passed_filters(results.filter_counts[i], passed_filter_counts[i]);
        },
        std::max<std::size_t>(residue_count / scheduler_.get_batch_size(), 1));
    return results_by_batch;
  }

  /// Runs the MSV filter alone, which needs neither the whole profile nor its other tables.
  [[nodiscard]] bool has_msv_survivor(const ScanTask& task) const {
    const profile::MsvFilter filter(
        profile::MsvScores{library_.load_msv_emissions(task.profile_index)},
        options_.engine.runtime.get_effective_isa(), {});
    const Profile& header = library_.get_entries()[task.profile_index].header;
    return !filter
                .select_targets(task.batch->targets,
                                header.msv->compute_bits(options_.filters.msv_p_value))
                .empty();
  }

  std::vector<HitRecord> search_batch(const ScanTask& task,
                                      std::span<std::uint8_t> passed_filter_counts) const {
    const TargetBatch& batch = *task.batch;
    if (batch.is_last && batch.targets.size() <= kMaxPrefilteredTargetCount &&
        !has_msv_survivor(task))
      return {};
    const auto prepared =
        profiles_.get_or_create(task.profile_index, library_, task.profile_index, options_.engine);
    const Profile& parameters = prepared->parameters;
    const HitThreshold reporting =
        select_thresholds(options_, parameters, library_.get_path()).reporting;
    std::vector<HitRecord> records;
    for (auto& [hit, counts] :
         prepared->pipeline.search_targets(batch.targets, options_.filters, options_.domains,
                                           options_.engine.runtime, passed_filter_counts)) {
      const std::uint64_t target_index = batch.first_target_index + hit.target;
      // The targets so far are a lower bound on the search space.
      const double search_space = options_.search_space.value_or(static_cast<double>(
          1 + (options_.program == HmmerProgram::hmmsearch ? target_index : task.profile_index)));
      if (hit.domains.empty() ||
          !reporting.accepts_hit(hit.bits,
                                 search_space * parameters.forward->compute_p_value(hit.bits)))
        continue;
      const Residues target = batch.targets[hit.target];
      HitRecord& record = records.emplace_back(
          HitSummary{task.profile_index, target_index, target.size(), Strand::plus, hit.bits,
                     hit.bias, counts},
          std::string(batch.get_name(hit.target)), std::string(batch.get_description(hit.target)));
      for (Domain& domain : hit.domains) {
        AlignedDomain& aligned = record.domains.emplace_back(std::move(domain));
        if (options_.creates_alignments)
          aligned.lines = prepared->printer.get_or_create(parameters)
                              .create_lines(aligned.domain, target, Strand::plus);
      }
    }
    return records;
  }

  [[nodiscard]] QueryResult create_result(QueryResult result, const FilterCounts& filter_counts,
                                          std::vector<HitRecord> records) const {
    std::ranges::copy(filter_counts, result.passed_filter_counts.begin());
    for (HitRecord& record : records) {
      HmmerHit& hit = result.hits.emplace_back(
          options_.program == HmmerProgram::hmmscan
              ? get_profile_name(library_.get_entries()[record.summary.profile_index])
              : HmmerRecordName{std::move(record.name), "", std::move(record.description),
                                record.summary.target_length},
          record.summary);
      for (AlignedDomain& domain : record.domains) hit.domains.push_back({std::move(domain)});
      result.name_width = std::max(result.name_width, hit.target.name.size());
      result.accession_width = std::max(result.accession_width, hit.target.accession.size());
    }
    apply_thresholds(options_, library_, result);
    return result;
  }

  const ProfileLibrary& library_;
  const HmmerOptions& options_;
  ScanScheduler scheduler_;
  ProfileCache<PreparedProfile> profiles_;
};

}  // namespace

const HmmerDomain& HmmerHit::get_best_domain() const {
  return *std::ranges::max_element(domains, {},
                                   [](const HmmerDomain& other) { return other.domain.bits; });
}

std::size_t HmmerHit::count_domains(bool HmmerDomain::* flag) const {
  return std::ranges::count(domains, true, flag);
}

void run_hmmer_search(const ProfileLibrary& library, const BatchReader& read_batch,
                      const HmmerOptions& options,
                      const std::function<void(const QueryResult&)>& consume_result) {
  require_supported_isa(options.engine.runtime.get_effective_isa());
  for (const LibraryEntry& entry : library.get_entries()) {
    const Profile& profile = entry.header;
    if (!profile.msv || !profile.viterbi || !profile.forward) {
      throw Error(library.get_path() + ": profile " + quote_text(profile.name) +
                  " lacks a STATS line, so it has no E-values; rebuild it with hmmbuild, or use "
                  "'vitgen search -T'");
    }
    select_thresholds(options, profile, library.get_path());
  }
  HmmerSearch search(library, read_batch, options);
  if (options.program == HmmerProgram::hmmsearch) {
    search.run_hmmsearch(consume_result);
  } else {
    search.run_hmmscan(consume_result);
  }
}

}  // namespace vitgen
