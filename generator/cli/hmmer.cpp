#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <ctime>
#include <deque>
#include <filesystem>
#include <memory>
#include <set>

#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/hmmer_arguments.hpp"
#include "generator/cli/options.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/search/hmmer_tables.hpp"
#include "generator/search/stockholm.hpp"

namespace vitgen::cli {
namespace {

constexpr std::string_view kNullDevice = "/dev/null";

/// Whether the first file is the queries, and the second the targets, depends on the program.
std::pair<std::string_view, std::string_view> get_query_and_target_paths(
    const HmmerArguments& arguments) {
  if (arguments.search.program == HmmerProgram::hmmscan)
    return {arguments.sequence_path, arguments.profile_path};
  return {arguments.profile_path, arguments.sequence_path};
}

std::string format_header(const HmmerArguments& arguments) {
  constexpr std::string_view kRule =
      "# - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - -\n";
  const bool is_scan = arguments.search.program == HmmerProgram::hmmscan;
  const auto [query_path, target_path] = get_query_and_target_paths(arguments);
  std::string text =
      fmt::format("{}{}# {:32} {}\n# {:32} {}\n", format_hmmer_banner(arguments.search.program),
                  kRule, is_scan ? "query sequence file:" : "query HMM file:", query_path,
                  is_scan ? "target HMM database:" : "target sequence database:", target_path);
  for (const HmmerArguments::Setting& setting : arguments.settings) text += setting.header_line;
  return text.append(kRule) + '\n';
}

std::string format_table_trailer(const HmmerArguments& arguments) {
  const HmmerProgram program = arguments.search.program;
  std::string command_line(get_name(program));
  for (const HmmerArguments::Setting& setting : arguments.settings)
    command_line += ' ' + setting.name + (setting.value.empty() ? "" : ' ' + setting.value);
  const auto [query_path, target_path] = get_query_and_target_paths(arguments);
  const std::time_t now = std::time(nullptr);
  std::tm local_time{};
  localtime_r(&now, &local_time);
  std::error_code ignored_error;
  return fmt::format(
      "#\n# Program:         {}\n# Version:         {}\n# Pipeline mode:   {}\n# Query file:      "
      "{}\n"
      "# Target file:     {}\n# Option settings: {} {} {} \n# Current dir:     {}\n"
      "# Date:            {:%a %b %e %H:%M:%S %Y}\n# [ok]\n",
      get_name(program), get_hmmer_version(), program == HmmerProgram::hmmscan ? "SCAN" : "SEARCH",
      query_path, target_path, command_line, arguments.profile_path, arguments.sequence_path,
      std::filesystem::current_path(ignored_error).string(), local_time);
}

/// The output files of one run. None is created or replaced unless the run succeeds.
class HmmerOutputs {
 public:
  explicit HmmerOutputs(const HmmerArguments& arguments)
      : arguments_(arguments),
        input_paths_(collect_input_paths(arguments.profile_path, {arguments.sequence_path})) {
    // Pipelines that read only the tables discard the main output, so it is not formatted.
    if (arguments.output_path != kNullDevice) main_file_ = &open_file(arguments.output_path);
    if (!arguments.alignment_path.empty()) alignment_file_ = &open_file(arguments.alignment_path);
    add_table(arguments.hit_table_path, format_hit_table, true);
    add_table(arguments.domain_table_path, format_domain_table, true);
    add_table(arguments.pfam_table_path, format_pfam_table, true);
    add_table(arguments.hit_tsv_path, format_hit_tsv, false);
    add_table(arguments.domain_tsv_path, format_domain_tsv, false);
  }

  [[nodiscard]] bool needs_alignments() const {
    return alignment_file_ != nullptr ||
           (main_file_ != nullptr && arguments_.text.shows_alignments);
  }

  void write_result(const QueryResult& result) {
    if (is_first_query_) write_main_text(format_header(arguments_));
    if (main_file_ != nullptr)
      main_file_->write_text(format_query_text(result, arguments_.search, arguments_.text));
    if (alignment_file_ != nullptr) write_alignment(result);
    write_main_text("//\n");
    for (const Table& table : tables_)
      table.file->write_text(table.format_rows(result, is_first_query_));
    is_first_query_ = false;
  }

  void commit_files() {
    if (is_first_query_) write_main_text(format_header(arguments_));
    for (const Table& table : tables_) {
      if (table.has_trailer) table.file->write_text(format_table_trailer(arguments_));
    }
    write_main_text("[ok]\n");
    for (OutputFile& file : files_) file.flush_buffer();
    for (OutputFile& file : files_) file.commit_output();
  }

 private:
  struct Table {
    OutputFile* file;
    std::string (*format_rows)(const QueryResult&, bool);
    bool has_trailer;
  };

  OutputFile& open_file(const std::string& path) {
    std::error_code ignored_error;
    const std::filesystem::path resolved = std::filesystem::weakly_canonical(
        std::filesystem::absolute(path, ignored_error), ignored_error);
    if (!path.empty() && path != "-" && !std::filesystem::is_other(path, ignored_error) &&
        !output_paths_.insert(resolved).second)
      throw UsageError("two outputs name the same file, " + path);
    return files_.emplace_back(path, input_paths_);
  }

  void add_table(const std::string& path, decltype(Table::format_rows) format_rows,
                 bool has_trailer) {
    if (!path.empty()) tables_.push_back({&open_file(path), format_rows, has_trailer});
  }

  void write_main_text(std::string_view text) {
    if (main_file_ != nullptr) main_file_->write_text(text);
  }

  void write_alignment(const QueryResult& result) {
    const std::size_t domain_count = count_included_domains(result);
    if (domain_count == 0) {
      write_main_text("# No hits satisfy inclusion thresholds; no alignment saved\n");
      return;
    }
    alignment_file_->write_text(format_stockholm(result, arguments_.text.line_width.has_value()));
    write_main_text(
        fmt::format("# Alignment of {} hits satisfying inclusion thresholds saved to: {}\n",
                    domain_count, arguments_.alignment_path));
  }

  const HmmerArguments& arguments_;
  std::vector<std::string> input_paths_;
  std::set<std::filesystem::path> output_paths_;
  std::deque<OutputFile> files_;
  OutputFile* main_file_ = nullptr;
  OutputFile* alignment_file_ = nullptr;
  std::vector<Table> tables_;
  bool is_first_query_ = true;
};

void run_hmmer_command(const HmmerArguments& arguments) {
  validate_hmmer_arguments(arguments);
  HmmerOutputs outputs(arguments);
  HmmerOptions options = arguments.search;
  options.creates_alignments = outputs.needs_alignments();
  ProgressBar progress_bar("comparisons");
  options.observers = {[&](std::uint64_t count, std::optional<double> fraction) {
                         progress_bar.update_progress(count, fraction);
                       },
                       print_warning};
  const ProfileLibrary library(arguments.profile_path,
                               {.memory_limit = options.engine.runtime.memory / 8});
  TargetReader reader({arguments.sequence_path}, library.get_target_molecule());
  run_hmmer_search(
      library, [&](std::size_t residue_count) { return reader.read_batch(residue_count); }, options,
      [&](const QueryResult& result) { outputs.write_result(result); });
  outputs.commit_files();
}

Command make_hmmer_command(HmmerProgram program, std::string summary) {
  const auto arguments = std::make_shared<HmmerArguments>();
  arguments->search.program = program;
  return {std::string(get_name(program)), std::move(summary), create_hmmer_options(*arguments),
          [arguments] { run_hmmer_command(*arguments); }};
}

}  // namespace

Command make_hmmsearch_command() {
  return make_hmmer_command(HmmerProgram::hmmsearch,
                            "Search sequences with each profile, as HMMER's hmmsearch does");
}

Command make_hmmscan_command() {
  return make_hmmer_command(HmmerProgram::hmmscan,
                            "Search profiles with each sequence, as HMMER's hmmscan does");
}

}  // namespace vitgen::cli
