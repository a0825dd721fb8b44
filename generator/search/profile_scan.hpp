// `vitgen search`: searches files of targets with a file of profiles. Neither needs to fit in
// memory.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "generator/search/scan_tasks.hpp"
#include "generator/search/search_report.hpp"

namespace vitgen {

struct ScanOptions {
  std::string profile_path;
  std::vector<std::string> input_paths;
  std::optional<std::string> unknown{};
  bool drops_gaps = false;
  Scoring scoring = Scoring::forward;
  HitThreshold threshold{};
  /// If set, each profile's own cutoffs replace `threshold`.
  std::optional<CutoffKind> cutoffs{};
  /// The number of comparisons for E-values; by default, those that the search makes.
  std::optional<double> search_space{};
  /// By default, the filters run for Scoring::forward unless every pair is reported.
  std::optional<bool> filter{};
  bool both_strands = true;
  SearchReportKind report = SearchReportKind::scores;
  EngineOptions engine{};
  ScanObservers observers{};

  /// The number of residues that a thread searches at a time.
  std::optional<std::size_t> batch_size{};
  /// A longer target is read in overlapping parts of about this length, if it is searched in
  /// windows.
  std::size_t part_length = std::size_t{1} << 20;
};

/// Passes the report to `write_text` in parts. It is the same for any thread count and batch size.
void scan_profiles(const ScanOptions& options,
                   const std::function<void(std::string_view)>& write_text);

}  // namespace vitgen
