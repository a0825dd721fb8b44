#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/options.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/search/profile_scan.hpp"

namespace vitgen::cli {
namespace {

struct SearchSettings {
  ScanOptions scan;
  std::optional<double> max_e_value;
  bool forces_filters = false;
  bool disables_filters = false;
  /// Indexed by CutoffKind.
  std::array<bool, 3> uses_cutoffs{};
  std::string output_path;
};

void validate_thresholds(const SearchSettings& settings) {
  const HitThreshold& threshold = settings.scan.threshold;
  const auto cutoff_count = std::ranges::count(settings.uses_cutoffs, true);
  if (cutoff_count + int{threshold.accepts_all} + int{threshold.min_bits.has_value()} +
          int{settings.max_e_value.has_value()} >
      1) {
    throw UsageError("-E, -T, --all, --cut-ga, --cut-tc and --cut-nc are mutually exclusive");
  }
  if (cutoff_count > 0 && settings.scan.scoring != Scoring::forward)
    throw UsageError("a profile's cutoffs apply only to --score forward");
  if (settings.forces_filters && settings.disables_filters)
    throw UsageError("--filter and --max are mutually exclusive");
  if (threshold.accepts_all && settings.forces_filters) {
    throw UsageError("--all and --filter are mutually exclusive: --filter drops most pairs");
  }
  if (const double value = settings.max_e_value.value_or(0); std::isnan(value) || value < 0) {
    throw UsageError("-E must be at least 0");
  }
  if (std::isnan(threshold.min_bits.value_or(0))) throw UsageError("-T must be a number");
  if (const double value = settings.scan.search_space.value_or(1);
      !std::isfinite(value) || value <= 0) {
    throw UsageError("-Z must be a finite number greater than 0");
  }
}

void run_search(SearchSettings settings) {
  validate_thresholds(settings);
  ScanOptions& options = settings.scan;
  if (settings.max_e_value) options.threshold.max_e_value = *settings.max_e_value;
  if (settings.forces_filters || settings.disables_filters)
    options.filter = settings.forces_filters;
  for (std::size_t i = 0; i < settings.uses_cutoffs.size(); ++i) {
    if (settings.uses_cutoffs.at(i)) options.cutoffs = static_cast<CutoffKind>(i);
  }
  OutputFile output(settings.output_path,
                    collect_input_paths(options.profile_path, options.input_paths));
  ProgressBar progress_bar("comparisons");
  options.observers.report_progress = [&](std::uint64_t count, std::optional<double> fraction) {
    progress_bar.update_progress(count, fraction);
  };
  options.observers.report_warning = print_warning;
  scan_profiles(options, [&](std::string_view text) { output.write_text(text); });
  output.commit_output();
}

}  // namespace

Command make_search_command() {
  const auto settings = std::make_shared<SearchSettings>();
  ScanOptions& scan = settings->scan;
  return {
      "search",
      "Score sequences against HMMER profiles",
      {
          make_positional_argument("PROFILE", scan.profile_path,
                                   "A HMMER3 .hmm file with any number of profiles"),
          make_positional_argument("INPUT", scan.input_paths,
                                   "Sequence files; - is standard input"),
          make_option("-E", "X", settings->max_e_value,
                      "Report hits with an E-value of at most X (default 10)"),
          make_option("-T", "BITS", scan.threshold.min_bits,
                      "Report hits that score at least BITS"),
          make_flag("--all", scan.threshold.accepts_all, "Report every pair"),
          make_flag("--cut-ga", settings->uses_cutoffs[0],
                    "Report hits that reach the profile's GA cutoffs"),
          make_flag("--cut-tc", settings->uses_cutoffs[1], "The same with its TC cutoffs"),
          make_flag("--cut-nc", settings->uses_cutoffs[2], "The same with its NC cutoffs"),
          make_option("-Z", "N", scan.search_space,
                      "The number of comparisons for E-values (default: those of the search)"),
          make_choice_option("--score", scan.scoring,
                             {{"forward", Scoring::forward},
                              {"viterbi", Scoring::viterbi},
                              {"msv", Scoring::msv},
                              {"ssv", Scoring::ssv}},
                             "hmmsearch's score (default), the best alignment, that without gaps, "
                             "or one ungapped segment"),
          make_flag("--max", settings->disables_filters,
                    "Turn the heuristic filters of --score forward off"),
          make_flag(
              "--filter", settings->forces_filters,
              "With another score, skip targets whose MSV score has P > 0.02; may lose weak hits"),
          make_choice_option("--report", scan.report,
                             {{"scores", SearchReportKind::scores},
                              {"domains", SearchReportKind::domains},
                              {"alignments", SearchReportKind::alignments}},
                             "The kind of report (default scores)"),
          make_choice_option("--strand", scan.both_strands, {{"both", true}, {"plus", false}},
                             "The strands of DNA or RNA to search (default both)"),
          make_option("--unknown", "missing|LETTER", scan.unknown,
                      "Read a character that is not a residue as X, or as LETTER"),
          make_flag("--drop-gaps", scan.drops_gaps, "Remove the gaps of aligned sequences"),
          make_engine_option(scan.engine.engine),
          make_precision_option(scan.engine.use_float64),
          make_threads_option(scan.engine.runtime.threads),
          make_isa_option(scan.engine.runtime.isa),
          make_memory_option(scan.engine.runtime.memory),
          make_output_option(settings->output_path),
          make_quiet_option(),
      },
      [settings] { run_search(*settings); }};
}

}  // namespace vitgen::cli
