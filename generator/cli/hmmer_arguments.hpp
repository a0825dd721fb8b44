// The command lines of hmmsearch and hmmscan.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "generator/cli/command.hpp"
#include "generator/search/hmmer_text.hpp"

namespace vitgen::cli {

struct HmmerArguments {
  std::string profile_path;
  std::string sequence_path;
  /// The main output. Each other output is written only if its path is not empty.
  std::string output_path;
  std::string hit_table_path;
  std::string domain_table_path;
  std::string pfam_table_path;
  std::string hit_tsv_path;
  std::string domain_tsv_path;
  std::string alignment_path;
  HmmerOptions search;
  HmmerTextOptions text;
  /// Each option that was given, in the order of --help.
  struct Setting {
    std::string name;
    /// Empty for a flag.
    std::string value;
    /// The line that describes it in the header of the main output.
    std::string header_line;
  };
  std::vector<Setting> settings;
};

/// Returns the options of `arguments.search.program`, which write to `arguments`.
std::vector<Option> create_hmmer_options(HmmerArguments& arguments);

/// Throws UsageError if options that exclude each other were given.
void validate_hmmer_arguments(const HmmerArguments& arguments);

/// Adapts a command line to HMMER's conventions. A program whose file name is hmmsearch or hmmscan
/// runs that command, and the long options of both may be abbreviated to a unique prefix.
std::vector<std::string> expand_hmmer_arguments(const std::vector<Command>& commands,
                                                std::span<const char* const> arguments);

}  // namespace vitgen::cli
