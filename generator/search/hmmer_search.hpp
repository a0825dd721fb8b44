// The searches of hmmsearch and hmmscan, with their thresholds and their order of results.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "generator/search/scan_tasks.hpp"
#include "generator/search/search_report.hpp"
#include "runtime/profile/filter_options.hpp"

namespace vitgen {

/// In hmmsearch the profiles are the queries, and in hmmscan the sequences are.
enum class HmmerProgram : std::uint8_t { hmmsearch, hmmscan };

struct HmmerOptions {
  HmmerProgram program = HmmerProgram::hmmsearch;
  /// A hit or domain is listed if it is reported, and is significant if it is included.
  HitThreshold reporting{};
  HitThreshold domain_reporting{};
  HitThreshold inclusion{.max_e_value = 0.01};
  HitThreshold domain_inclusion{.max_e_value = 0.01};
  /// If set, each profile's own cutoffs replace all four thresholds.
  std::optional<CutoffKind> cutoffs{};
  /// By default, the number of targets, and for domains the number of reported targets.
  std::optional<double> search_space{};
  std::optional<double> domain_search_space{};
  profile::FilterOptions filters{};
  profile::DomainOptions domains{};
  /// Whether AlignedDomain::lines is filled.
  bool creates_alignments = true;
  EngineOptions engine{};
  ScanObservers observers{};
  std::optional<std::size_t> batch_size{};
};

/// A profile or a sequence. The length of a profile is its number of nodes.
struct HmmerRecordName {
  std::string name;
  std::string accession;
  std::string description;
  std::size_t length = 0;
};

struct HmmerDomain : AlignedDomain {
  /// The E-value for the number of reported targets, and for all the targets.
  double conditional_e_value = 0;
  double independent_e_value = 0;
  bool is_reported = false;
  bool is_included = false;
};

struct HmmerHit {
  HmmerRecordName target;
  HitSummary summary;
  double e_value = 0;
  bool is_included = false;
  /// Every envelope, in the order of the sequence. It is never empty.
  std::vector<HmmerDomain> domains{};

  [[nodiscard]] const HmmerDomain& get_best_domain() const;
  [[nodiscard]] std::size_t count_domains(bool HmmerDomain::* flag) const;
};

struct QueryResult {
  HmmerRecordName query;
  /// The reported hits, the best first.
  std::vector<HmmerHit> hits{};
  /// The lengths of the longest target name and accession. As in HMMER, they cover every hit that
  /// could still have been reported when it was found.
  std::size_t name_width = 0;
  std::size_t accession_width = 0;
  std::uint64_t target_count = 0;
  /// In residues or nodes.
  std::uint64_t total_target_length = 0;
  std::array<std::uint64_t, profile::kFilterCount> passed_filter_counts{};
  double search_space = 0;
  double domain_search_space = 0;
};

/// Passes the result of each query to `consume_result`, in input order. The results are the same
/// for any thread count and batch size. Throws Error if a profile lacks statistics or a cutoff.
void run_hmmer_search(const ProfileLibrary& library, const BatchReader& read_batch,
                      const HmmerOptions& options,
                      const std::function<void(const QueryResult&)>& consume_result);

}  // namespace vitgen
