#include <algorithm>
#include <array>
#include <iomanip>
#include <memory>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/options.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/formats/model_reader.hpp"
#include "generator/model/feature_sampler.hpp"
#include "generator/model/sampler.hpp"
#include "generator/model/validation.hpp"
#include "runtime/core/features.hpp"
#include "runtime/io/file_name.hpp"
#include "runtime/io/npy_writer.hpp"
#include "runtime/io/readers.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cli {
namespace {

struct SampleArguments {
  std::string model_path;
  std::string output_path;
  std::uint64_t sequence_count = 1;
  std::uint64_t length = 100;
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> trial_count;
  InputFormat format = InputFormat::automatic;
};

/// The text of each symbol and the separator between symbols, in a form that `decode` can parse.
struct SymbolFormat {
  std::vector<std::string> symbols;
  std::string separator;
};

SymbolFormat create_symbol_format(const Model& model, InputFormat format) {
  if (format == InputFormat::ess) return {create_numbered_names(model.alphabet.size()), " "};
  const Alphabet alphabet(model.alphabet);
  const bool is_fasta = format == InputFormat::fasta;
  SymbolFormat symbol_format{{}, is_fasta || !alphabet.is_separator(' ') ? "" : " "};
  for (const std::string& name : model.alphabet) {
    const std::string text =
        alphabet.has_single_character_symbols() ? name : replace_white_space(name);
    const bool is_representable = !text.empty() && find_line_end(text) == text.size() &&
                                  alphabet.find_code(text) == symbol_format.symbols.size() &&
                                  (!is_fasta || (text.size() == 1 && text != ">" && text != ";"));
    if (!is_representable) {
      throw Error("the symbol " + quote_text(name) +
                  " cannot be written in this format; use --format " + (is_fasta ? "text" : "ess"));
    }
    symbol_format.symbols.push_back(text);
  }
  return symbol_format;
}

void write_symbols(const SampleArguments& arguments, const Model& model, InputFormat format) {
  if (model.reads_symbols() && (format == InputFormat::npy || format == InputFormat::table))
    throw UsageError("tables and .npy are not supported for symbols; expected text, FASTA or .ess");
  Sampler sampler(model, arguments.length, arguments.seed);
  const SymbolFormat symbol_format = create_symbol_format(model, format);

  OutputFile out(arguments.output_path, {&arguments.model_path, 1});
  ProgressBar progress("symbols");
  const double total_step_count =
      static_cast<double>(arguments.sequence_count) * static_cast<double>(arguments.length);
  const bool is_fasta = format == InputFormat::fasta;
  constexpr std::size_t kSymbolsPerLine = 60;
  std::vector<Symbol> symbols;
  std::string text;
  if (format == InputFormat::ess) out.write_text(std::to_string(arguments.sequence_count) + '\n');
  for (std::uint64_t index = 0; index < arguments.sequence_count; ++index) {
    if (is_fasta) out.write_text('>' + std::to_string(index) + '\n');
    if (format == InputFormat::ess) {
      out.write_text(std::to_string(index) + ' ' + std::to_string(arguments.length) + '\n');
    }
    for (std::uint64_t step_offset = 0; step_offset < arguments.length;
         step_offset += symbols.size()) {
      symbols.resize(std::min<std::uint64_t>(kSymbolsPerLine, arguments.length - step_offset));
      sampler.sample_symbols(symbols);
      text = step_offset == 0 ? "" : is_fasta ? "\n" : symbol_format.separator;
      for (const Symbol symbol : symbols)
        text.append(symbol_format.symbols[symbol]).append(symbol_format.separator);
      text.resize(text.size() - symbol_format.separator.size());
      out.write_text(text);
      const std::uint64_t sampled_step_count = (index * arguments.length) + step_offset;
      progress.update_progress(sampled_step_count,
                               static_cast<double>(sampled_step_count) / total_step_count);
    }
    out.write_text("\n");
  }
  out.commit_output();
}

/// Returns the header of a table of features, or an empty string if it needs none.
std::string format_table_header(const Model& model, bool has_sequence_column, char delimiter) {
  if (model.features.empty() && !has_sequence_column) return "";
  if (has_sequence_column && std::ranges::contains(model.features, "sequence"))
    throw Error("the feature name 'sequence' collides with the column of --count; write .npy");
  std::string text = has_sequence_column ? std::string("sequence") + delimiter : "";
  for (std::size_t feature = 0; feature < model.distribution.feature_count; ++feature) {
    const std::string name =
        model.features.empty() ? "x" + std::to_string(feature) : model.features[feature];
    const bool needs_quotes = name.find_first_of("\t\r\n \",;|#") != std::string::npos;
    std::ostringstream quoted_name;
    quoted_name << std::quoted(name, '"', '"');
    text += (needs_quotes ? quoted_name.str() : name) + delimiter;
  }
  text.back() = '\n';
  return text;
}

void write_features(const SampleArguments& arguments, const Model& model, InputFormat format) {
  if (format == InputFormat::fasta || format == InputFormat::ess || format == InputFormat::text)
    throw UsageError("the model has an emission distribution; expected --format table or npy");
  FeatureSampler sampler(model, arguments.length, arguments.seed,
                         arguments.trial_count.value_or(1));
  std::vector<double> features(model.distribution.feature_count);
  const bool is_batch = arguments.sequence_count != 1;
  const char delimiter = get_file_extension(arguments.output_path) == ".csv" ? ',' : '\t';
  const std::array<std::uint64_t, 3> shape{arguments.sequence_count, arguments.length,
                                           features.size()};

  OutputFile out(arguments.output_path, {&arguments.model_path, 1});
  out.write_text(format == InputFormat::npy
                     ? format_npy_header(std::span(shape).subspan(is_batch ? 0 : 1))
                     : format_table_header(model, is_batch, delimiter));
  ProgressBar progress("steps");
  const double total_step_count = static_cast<double>(shape[0]) * static_cast<double>(shape[1]);
  std::string text;
  for (std::uint64_t index = 0; index < arguments.sequence_count; ++index) {
    for (std::uint64_t step = 0; step < arguments.length; ++step) {
      sampler.sample_step(features);
      if (format == InputFormat::npy) {
        text.assign(reinterpret_cast<const char*>(features.data()),
                    features.size() * sizeof(double));
      } else {
        text = is_batch ? std::to_string(index) + delimiter : "";
        for (const double feature : features)
          text.append(format_number(feature)).push_back(delimiter);
        text.back() = '\n';
      }
      out.write_text(text);
      const std::uint64_t step_count = index * arguments.length + step;
      if (step_count % 1024 == 0)
        progress.update_progress(step_count, static_cast<double>(step_count) / total_step_count);
    }
  }
  out.commit_output();
}

void run_sample(const SampleArguments& arguments) {
  InputFormat format = arguments.format;
  if (format == InputFormat::automatic)
    format = get_format_for_extension(get_file_extension(arguments.output_path));
  const Model model = convert_to_probabilities(read_model(arguments.model_path, print_warning));
  if (arguments.trial_count && model.distribution.type != DistributionType::multinomial)
    throw UsageError("--trials applies only to a multinomial model; omit it");
  if (static_cast<double>(arguments.trial_count.value_or(1)) > kMaxFeatureCount)
    throw UsageError("--trials: expected at most 1e15");
  if (model.reads_features()) {
    write_features(arguments, model, format);
  } else {
    write_symbols(arguments, model, format);
  }
}

}  // namespace

Command make_sample_command() {
  const auto arguments = std::make_shared<SampleArguments>();
  return {
      "sample",
      "Sample sequences from a model",
      {make_model_argument(arguments->model_path),
       make_option("--count", "N", arguments->sequence_count, "The number of sequences; default 1"),
       make_option("--length", "L", arguments->length,
                   "The number of steps per sequence; default 100"),
       make_option("--seed", "S", arguments->seed,
                   "The random seed, which determines the output; default 0"),
       make_option("--trials", "N", arguments->trial_count,
                   "For a multinomial model, the sum of the counts of a step; default 1"),
       make_choice_option("--format", arguments->format,
                          {{"text", InputFormat::text},
                           {"fasta", InputFormat::fasta},
                           {"ess", InputFormat::ess},
                           {"table", InputFormat::table},
                           {"npy", InputFormat::npy}},
                          "The output format; default: inferred from the extension, otherwise "
                          "text, or table for features"),
       make_output_option(arguments->output_path), make_quiet_option()},
      [arguments] { run_sample(*arguments); }};
}

}  // namespace vitgen::cli
