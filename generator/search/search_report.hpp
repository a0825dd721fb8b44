// The thresholds and the report of `vitgen search`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "generator/search/hit_record.hpp"
#include "generator/search/profile_library.hpp"

namespace vitgen {

enum class SearchReportKind : std::uint8_t { scores, domains, alignments };

/// The GA, TC or NC line of a profile.
enum class CutoffKind : std::uint8_t { gathering, trusted, noise };

/// Throws Error, naming `path`, if `profile` lacks the line.
Cutoffs get_cutoffs(const Profile& profile, CutoffKind kind, const std::string& path);

/// Selects the (profile, target) pairs that are reported.
struct HitThreshold {
  bool accepts_all = false;
  /// If set, it is used instead of `max_e_value`.
  std::optional<double> min_bits{};
  double max_e_value = 10;

  /// A lower bound on the score of any hit that `accepts_hit` accepts, provided that the final
  /// search space is at least `search_space`.
  [[nodiscard]] double compute_min_bits(const std::optional<ScoreDistribution>& statistics,
                                        double search_space) const;
  [[nodiscard]] bool accepts_hit(double bits, std::optional<double> e_value) const;
};

std::string format_search_header(SearchReportKind report, bool has_strand_column);

/// Formats the rows of one profile.
struct SearchReportFormatter {
  const LibraryEntry& entry;
  Scoring scoring;
  SearchReportKind report;
  bool has_strand_column;
  HitThreshold threshold;
  /// Selects among the domains of a reported hit.
  HitThreshold domain_threshold;
  /// The number of comparisons, by which P-values are multiplied.
  double search_space;

  [[nodiscard]] std::string format_rows(std::vector<HitRecord> records) const;

 private:
  [[nodiscard]] std::optional<double> compute_p_value(double bits) const;
  [[nodiscard]] std::optional<double> compute_e_value(double bits) const;
  void append_strand_and_accession(std::string& text, const HitRecord& record) const;
  void append_score_row(std::string& text, const HitRecord& record) const;
  void append_domain_rows(std::string& text, const HitRecord& record) const;
  void append_alignments(std::string& text, const HitRecord& record) const;
};

}  // namespace vitgen
