#include "generator/cli/hmmer_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <random>
#include <string_view>
#include <utility>

#include "generator/cli/options.hpp"

namespace vitgen::cli {
namespace {

using ValueHandler = std::function<void(const std::string&)>;

constexpr std::size_t kMinLineWidth = 120;

double parse_bounded_number(const std::string& text, bool (*is_valid)(double),
                            std::string_view range) {
  double value = 0;
  parse_value(text, value);
  if (!is_valid(value)) throw UsageError(fmt::format("'{}' must be {}", text, range));
  return value;
}

double parse_positive_number(const std::string& text) {
  return parse_bounded_number(
      text, [](double value) { return value > 0 && std::isfinite(value); },
      "a finite number greater than 0");
}

/// Declares options, and records each one that is given in HmmerArguments::settings.
class OptionList {
 public:
  explicit OptionList(HmmerArguments& arguments)
      : arguments_(arguments), is_scan_(arguments.search.program == HmmerProgram::hmmscan) {}

  std::vector<Option> create_options() && {
    options_.push_back(
        make_positional_argument("PROFILES", arguments_.profile_path,
                                 "A HMMER3 text file, gzipped or not; - is standard input"));
    options_.push_back(
        make_positional_argument("SEQUENCES", arguments_.sequence_path,
                                 "A FASTA file, gzipped or not; - is standard input"));
    add_output_options();
    add_threshold_options();
    add_filter_options();
    add_expert_options();
    EngineOptions& engine = arguments_.search.engine;
    options_.insert(options_.end(),
                    {make_engine_option(engine.engine), make_isa_option(engine.runtime.isa),
                     make_memory_option(engine.runtime.memory), make_quiet_option()});
    return std::move(options_);
  }

 private:
  /// The header line is `label`, and then `value_format` applied to the value. A flag has no
  /// `value_name`.
  void add_option(const std::string& name, std::string value_name, std::string help,
                  const std::string& label, const std::string& value_format,
                  ValueHandler handle_value) {
    const auto arity = value_name.empty() ? Option::Arity::none : Option::Arity::one;
    options_.push_back(
        {name, std::move(value_name), std::move(help),
         [=, &settings = arguments_.settings,
          handle_value = std::move(handle_value)](const std::string& text) {
           handle_value(text);
           settings.push_back(
               {name, text,
                fmt::format("# {:32} {}\n", label, fmt::format(fmt::runtime(value_format), text))});
         },
         arity});
  }

  void add_path_option(const std::string& name, std::string help, const std::string& label,
                       std::string& path) {
    add_option(name, "FILE", std::move(help), label, "{}",
               [&path](const std::string& text) { path = text; });
  }

  void add_flag(const std::string& name, std::string help, const std::string& label,
                const std::string& state, std::function<void()> handle_flag) {
    add_option(
        name, "", std::move(help), label, state,
        [handle_flag = std::move(handle_flag)](const std::string& /*text*/) { handle_flag(); });
  }

  void add_output_options() {
    HmmerArguments& arguments = arguments_;
    add_path_option("-o", "Write the main output to FILE",
                    "output directed to file:", arguments.output_path);
    if (!is_scan_) {
      add_path_option("-A", "Write a Stockholm alignment of the included domains",
                      "MSA of all hits saved to file:", arguments.alignment_path);
    }
    add_path_option("--tblout", "Write a table of hits",
                    "per-seq hits tabular output:", arguments.hit_table_path);
    add_path_option("--domtblout", "Write a table of domains",
                    "per-dom hits tabular output:", arguments.domain_table_path);
    add_path_option("--pfamtblout", "Write hits and domains in Pfam's format",
                    "pfam-style tabular hit output:", arguments.pfam_table_path);
    add_path_option("--tsvout", "Write the table of hits as TSV",
                    "per-seq hits TSV output:", arguments.hit_tsv_path);
    add_path_option("--domtsvout", "Write the table of domains as TSV",
                    "per-dom hits TSV output:", arguments.domain_tsv_path);
    HmmerTextOptions& text = arguments.text;
    add_flag("--acc", "Show accessions in place of names in the main output",
             "prefer accessions over names:", "yes", [&text] { text.prefers_accessions = true; });
    add_flag("--noali", "Omit alignments from the main output", "show alignments in output:", "no",
             [&text] { text.shows_alignments = false; });
    add_flag("--notextw", "Do not limit the width of lines",
             "max ASCII text line length:", "unlimited", [&text] { text.line_width.reset(); });
    add_option("--textw", "N", "Limit lines to N >= 120 columns (default 120)",
               "max ASCII text line length:", "{}", [&text](const std::string& value) {
                 parse_value(value, text.line_width);
                 if (*text.line_width < kMinLineWidth)
                   throw UsageError(fmt::format("'{}' must be at least {}", value, kMinLineWidth));
               });
  }

  /// Adds `prefix`E and `prefix`T, which select `subject` for `purpose`.
  void add_threshold_pair(const std::string& prefix, std::string_view subject,
                          std::string_view purpose, HitThreshold& threshold) {
    const std::string label = fmt::format("{} {} threshold:", subject, purpose);
    add_option(prefix + "E", "X",
               fmt::format("The {} {} threshold, as an E-value (default {})", subject, purpose,
                           threshold.max_e_value),
               label, "E-value <= {}", [&threshold](const std::string& text) {
                 threshold.max_e_value = parse_positive_number(text);
               });
    add_option(prefix + "T", "BITS", "The same threshold as a score", label, "score >= {}",
               [&threshold](const std::string& text) {
                 threshold.min_bits = parse_bounded_number(
                     text, [](double value) { return !std::isnan(value); }, "a number");
               });
  }

  void add_threshold_options() {
    HmmerOptions& search = arguments_.search;
    const std::string_view target = is_scan_ ? "profile" : "sequence";
    add_threshold_pair("-", target, "reporting", search.reporting);
    add_threshold_pair("--dom", "domain", "reporting", search.domain_reporting);
    add_threshold_pair("--inc", target, "inclusion", search.inclusion);
    add_threshold_pair("--incdom", "domain", "inclusion", search.domain_inclusion);
    for (const auto& [name, tag, kind] : {std::tuple("--cut_ga", "GA", CutoffKind::gathering),
                                          std::tuple("--cut_nc", "NC", CutoffKind::noise),
                                          std::tuple("--cut_tc", "TC", CutoffKind::trusted)}) {
      add_flag(name, fmt::format("Take every threshold from each profile's {} line", tag),
               "model-specific thresholding:", fmt::format("{} cutoffs", tag),
               [&search, kind] { search.cutoffs = kind; });
    }
  }

  void add_filter_options() {
    profile::FilterOptions& filters = arguments_.search.filters;
    add_flag("--max", "Turn every filter off",
             "Max sensitivity mode:", "on [all heuristic filters off]",
             [&filters] { filters = profile::kNoFilters; });
    for (const auto& [name, stage, p_value] :
         {std::tuple("--F1", "MSV", &filters.msv_p_value),
          std::tuple("--F2", "Vit", &filters.viterbi_p_value),
          std::tuple("--F3", "Fwd", &filters.forward_p_value)}) {
      add_option(name, "P",
                 fmt::format("The largest P-value that passes the {} filter (default {})", stage,
                             *p_value),
                 fmt::format("{} filter P threshold:       <=", stage), "{}",
                 [p_value](const std::string& text) {
                   *p_value = parse_bounded_number(
                       text, [](double value) { return value >= 0; }, "at least 0");
                 });
    }
    add_flag("--nobias", "Turn the composition bias filter off",
             "biased composition HMM filter:", "off",
             [&filters] { filters.uses_bias_filter = false; });
  }

  void add_expert_options() {
    HmmerOptions& search = arguments_.search;
    add_flag("--nonull2", "Do not correct scores for biased composition",
             "null2 bias corrections:", "off", [&search] { search.domains.corrects_bias = false; });
    add_option(
        "-Z", "N", "The number of targets for E-values", "sequence search space set to:", "{}",
        [&search](const std::string& text) { search.search_space = parse_positive_number(text); });
    add_option("--domZ", "N", "The number of significant targets for conditional E-values",
               "domain search space set to:", "{}", [&search](const std::string& text) {
                 search.domain_search_space = parse_positive_number(text);
               });
    add_option("--seed", "N", "The seed for sampling domains (default 42); 0 is a random one",
               "random number seed set to:", "{}", [&search](const std::string& text) {
                 parse_value(text, search.domains.seed);
                 if (search.domains.seed == 0) search.domains.seed = std::random_device()();
               });
    add_option(is_scan_ ? "--qformat" : "--tformat", "fasta",
               "The format of SEQUENCES, which is always detected",
               is_scan_ ? "input seqfile format asserted:" : "targ <seqfile> format asserted:",
               "{}", [](const std::string& text) {
                 if (!std::ranges::equal(text, std::string_view("fasta"), {}, to_lower))
                   throw UsageError("the format '" + text +
                                    "' is not supported; convert the file to FASTA");
               });
    add_option("--cpu", "N", "The number of threads (default: all); 0 is one",
               "number of worker threads:", "{}", [&search](const std::string& text) {
                 make_threads_option(search.engine.runtime.threads)
                     .value_callback(text == "0" ? "1" : text);
               });
  }

  HmmerArguments& arguments_;
  bool is_scan_;
  std::vector<Option> options_;
};

bool is_hmmer_command(std::string_view name) {
  return name == get_name(HmmerProgram::hmmsearch) || name == get_name(HmmerProgram::hmmscan);
}

/// Returns the option that `argument` names, or the only long option that it abbreviates.
const Option* find_option(const Command& command, std::string_view argument) {
  std::vector<const Option*> matches;
  for (const Option& option : command.options) {
    if (option.names == argument) return &option;
    if (argument.size() > 2 && argument.starts_with("--") && option.names.starts_with(argument))
      matches.push_back(&option);
  }
  return matches.size() == 1 ? matches.front() : nullptr;
}

}  // namespace

std::vector<Option> create_hmmer_options(HmmerArguments& arguments) {
  return OptionList(arguments).create_options();
}

void validate_hmmer_arguments(const HmmerArguments& arguments) {
  using Names = std::initializer_list<std::string_view>;
  const auto reject_combination = [&](Names first_names, Names second_names) {
    for (const HmmerArguments::Setting& first : arguments.settings) {
      for (const HmmerArguments::Setting& second : arguments.settings) {
        if (first.name != second.name && std::ranges::contains(first_names, first.name) &&
            std::ranges::contains(second_names, second.name))
          throw UsageError(first.name + " and " + second.name + " are mutually exclusive");
      }
    }
  };
  reject_combination({"--cut_ga", "--cut_nc", "--cut_tc"},
                     {"--cut_ga", "--cut_nc", "--cut_tc", "-E", "-T", "--domE", "--domT", "--incE",
                      "--incT", "--incdomE", "--incdomT"});
  reject_combination({"-E"}, {"-T"});
  reject_combination({"--domE"}, {"--domT"});
  reject_combination({"--incE"}, {"--incT"});
  reject_combination({"--incdomE"}, {"--incdomT"});
  reject_combination({"--max"}, {"--F1", "--F2", "--F3", "--nobias"});
  reject_combination({"--notextw"}, {"--textw"});
}

std::vector<std::string> expand_hmmer_arguments(const std::vector<Command>& commands,
                                                std::span<const char* const> arguments) {
  std::vector<std::string> expanded(arguments.begin(), arguments.end());
  if (expanded.empty()) return expanded;
  if (std::string name = std::filesystem::path(expanded[0]).filename(); is_hmmer_command(name))
    expanded.insert(expanded.begin() + 1, std::move(name));
  if (expanded.size() < 2 || !is_hmmer_command(expanded[1])) return expanded;
  const Command& command = *std::ranges::find(commands, expanded[1], &Command::name);
  for (std::size_t i = 2; i < expanded.size() && expanded[i] != "--"; ++i) {
    const std::size_t name_length = std::min(expanded[i].find('='), expanded[i].size());
    const Option* const option =
        find_option(command, std::string_view(expanded[i]).substr(0, name_length));
    if (option == nullptr || !option->names.starts_with('-')) continue;
    const bool has_separate_value =
        option->arity != Option::Arity::none && name_length == expanded[i].size();
    expanded[i].replace(0, name_length, option->names);
    if (has_separate_value) ++i;
  }
  return expanded;
}

}  // namespace vitgen::cli
