#include <fmt/core.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "generator/cli/commands.hpp"
#include "generator/cli/decode/job.hpp"
#include "generator/cli/decode/pipeline.hpp"
#include "generator/cli/options.hpp"
#include "generator/reports/posterior_formatter.hpp"
#include "runtime/io/file_name.hpp"

namespace vitgen::cli {
namespace {

enum class ReportKind : std::uint8_t { scores, costs, path, bed, posteriors, bedgraph };
enum class Algorithm : std::uint8_t { viterbi, posterior };

/// Two decimals more than the error bound of a posterior, 1e-8.
constexpr int kDefaultDecimalCount = 10;
/// With this limit, coordinates fit in 64 bits for 1e10 steps and more.
constexpr std::uint64_t kMaxBinSize = 1'000'000'000;

struct DecodeArguments {
  JobArguments job;
  ReportKind report = ReportKind::scores;
  Algorithm algorithm = Algorithm::viterbi;
  std::optional<int> decimal_count;
  std::optional<std::uint64_t> bin_size;
  std::optional<std::string> chromosome_sizes_path;
  std::optional<std::string> label;
  std::optional<std::uint64_t> min_length;
  bool labels_gaps = false;

  [[nodiscard]] bool writes_track() const {
    return report == ReportKind::bed || report == ReportKind::bedgraph;
  }
  [[nodiscard]] bool writes_posteriors() const {
    return report == ReportKind::posteriors || report == ReportKind::bedgraph;
  }
  [[nodiscard]] bool writes_array() const {
    return report == ReportKind::posteriors && get_file_extension(job.output_path) == ".npy";
  }
};

void validate_arguments(const DecodeArguments& arguments) {
  const auto reject_if = [](bool is_invalid, const std::string& message) {
    if (is_invalid) throw UsageError(message);
  };
  for (const auto& [is_set, name] :
       {std::pair(arguments.bin_size.has_value(), "--bin-size"),
        std::pair(arguments.chromosome_sizes_path.has_value(), "--chromosome-sizes"),
        std::pair(arguments.label.has_value(), "--label"),
        std::pair(arguments.labels_gaps, "--label-gaps")}) {
    reject_if(is_set && !arguments.writes_track(),
              fmt::format("{} requires --report bed or --report bedgraph", name));
  }
  reject_if(arguments.min_length && arguments.report != ReportKind::bed,
            "--min-length requires --report bed");
  reject_if(arguments.decimal_count && (!arguments.writes_posteriors() || arguments.writes_array()),
            "--digits requires --report posteriors or --report bedgraph, written as text");
  reject_if(arguments.report == ReportKind::bedgraph && !arguments.label,
            "--report bedgraph requires --label NAME");
  reject_if(arguments.report == ReportKind::costs && arguments.algorithm == Algorithm::posterior,
            "--report costs requires --algorithm viterbi");
  const int decimal_count = arguments.decimal_count.value_or(kDefaultDecimalCount);
  reject_if(decimal_count < 1 || decimal_count > ProbabilityFormatter::kMaxDecimalCount,
            fmt::format("--digits: {} is outside the range 1 to {}", decimal_count,
                        ProbabilityFormatter::kMaxDecimalCount));
  const std::uint64_t bin_size = arguments.bin_size.value_or(1);
  reject_if(bin_size < 1 || bin_size > kMaxBinSize,
            fmt::format("--bin-size: {} is outside the range 1 to {}", bin_size, kMaxBinSize));
}

TrackOptions create_track_options(const DecodeArguments& arguments) {
  TrackOptions options{.bin_size = arguments.bin_size,
                       .label = arguments.label,
                       .min_length = arguments.min_length.value_or(1)};
  if (arguments.chromosome_sizes_path) {
    options.chromosome_sizes =
        read_chromosome_sizes(ByteSource::open_file(*arguments.chromosome_sizes_path));
  }
  return options;
}

std::unique_ptr<ReportFormatter> create_formatter(const DecodeArguments& arguments,
                                                  const Names& names, const TrackOptions& track) {
  const int decimal_count = arguments.decimal_count.value_or(kDefaultDecimalCount);
  switch (arguments.report) {
    case ReportKind::scores:
      return make_scores_formatter(names);
    case ReportKind::costs:
      return make_costs_formatter(names);
    case ReportKind::path:
      return make_path_formatter(names);
    case ReportKind::bed:
      return make_bed_formatter(names, track);
    case ReportKind::bedgraph:
      return make_bedgraph_formatter(names, track, decimal_count);
    case ReportKind::posteriors:
      return arguments.writes_array() ? make_posterior_array_formatter(names.states.size())
                                      : make_posterior_table_formatter(names, decimal_count);
  }
  std::unreachable();
}

void run_decode(const DecodeArguments& arguments) {
  validate_arguments(arguments);
  const JobArguments& job = arguments.job;
  std::vector<std::string> paths = job.input_paths;
  if (arguments.chromosome_sizes_path) paths.push_back(*arguments.chromosome_sizes_path);
  OutputFile out(job.output_path, collect_input_paths(job.model_path, std::move(paths)));
  if (arguments.writes_array() && !out.can_truncate())
    throw Error(job.output_path + ": .npy output requires a regular file, not a pipe or a device");

  const TrackOptions track = create_track_options(arguments);
  const Decoder decoder = create_job_decoder(job);
  const auto formatter = create_formatter(arguments, decoder.names(), track);
  const auto algorithm =
      arguments.algorithm == Algorithm::posterior || arguments.writes_posteriors()
          ? make_posterior_algorithm(decoder, *formatter, arguments.report == ReportKind::bed,
                                     job.engine.runtime)
          : make_viterbi_algorithm(decoder, *formatter);
  Report report{*algorithm, *formatter};
  if (arguments.writes_track() && !arguments.labels_gaps)
    report.gap_code = find_gap_code(decoder.alphabet());
  if (arguments.chromosome_sizes_path) report.track_options = &track;

  write_report(decoder, create_job_inputs(job, decoder), report, job.engine.runtime, out);
  if (arguments.writes_array())
    out.replace_prefix(format_posterior_array_header(decoder.names().states.size(), out.size()));
  out.commit_output();
}

}  // namespace

Command make_decode_command() {
  const auto arguments = std::make_shared<DecodeArguments>();
  Command command{
      "decode",
      "Find the most probable state path, or the state posteriors, of each sequence",
      {make_choice_option("--report", arguments->report,
                          {{"scores", ReportKind::scores},
                           {"costs", ReportKind::costs},
                           {"path", ReportKind::path},
                           {"bed", ReportKind::bed},
                           {"posteriors", ReportKind::posteriors},
                           {"bedgraph", ReportKind::bedgraph}},
                          "What to print; default scores"),
       make_choice_option(
           "--algorithm", arguments->algorithm,
           {{"viterbi", Algorithm::viterbi}, {"posterior", Algorithm::posterior}},
           "The most probable path (default), or the most probable state of each step"),
       make_option("--digits", "N", arguments->decimal_count,
                   "The digits after the point of a posterior; default 10"),
       make_option(
           "--label", "NAME", arguments->label,
           "bed: keep only this label's rows; bedgraph: the label whose posterior is shown"),
       make_option("--min-length", "N", arguments->min_length, "bed: drop rows of fewer bases"),
       make_option("--bin-size", "N", arguments->bin_size,
                   "bed, bedgraph: the bases per step; default 1, or 200 for ChromHMM input"),
       make_option("--chromosome-sizes", "FILE", arguments->chromosome_sizes_path,
                   "bed, bedgraph: clip rows to the sizes in this chrom.sizes or .fai file"),
       make_flag("--label-gaps", arguments->labels_gaps,
                 "bed, bedgraph: also write rows over runs of 100 or more Ns")},
      [arguments] { run_decode(*arguments); }};
  add_job_options(command, arguments->job);
  return command;
}

}  // namespace vitgen::cli
