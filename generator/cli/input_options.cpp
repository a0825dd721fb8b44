#include "generator/cli/input_options.hpp"

#include <ranges>
#include <vector>

#include "runtime/core/field_values.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cli {
namespace {

Option make_yes_no_option(std::string name, std::optional<bool>& target, std::string help) {
  return make_choice_option(std::move(name), target,
                            {{"auto", std::nullopt}, {"yes", true}, {"no", false}},
                            std::move(help));
}

Option make_columns_option(std::vector<std::string>& columns) {
  return {"--columns", "A,B", "The table columns to read, by name or by 1-based number",
          [&columns](const std::string& text) {
            columns.clear();
            for (const auto name : std::views::split(text, ','))
              columns.emplace_back(trim_white_space({name.begin(), name.end()}));
            if (columns.empty()) throw UsageError("expected at least one column");
          }};
}

}  // namespace

void add_input_options(Command& command, InputArguments& arguments) {
  InputOptions& options = arguments.options;
  command.options.insert(
      command.options.end(),
      {make_choice_option(
           "--format", arguments.format,
           {{"auto", InputFormat::automatic},
            {"fasta", InputFormat::fasta},
            {"fastq", InputFormat::fasta},
            {"text", InputFormat::text},
            {"table", InputFormat::table},
            {"chromhmm", InputFormat::chromhmm},
            {"ess", InputFormat::ess},
            {"npy", InputFormat::npy}},
           "The input format; text has one sequence per line, and table one step per row"),
       make_option("--unknown", "missing|SYMBOL", arguments.unknown,
                   "How to read symbols that are not in the alphabet"),
       make_flag("--drop-gaps", options.drops_gaps, "Remove the gaps of aligned sequences"),
       make_choice_option("--split", options.split,
                          {{"auto", Split::automatic},
                           {"fields", Split::fields},
                           {"characters", Split::characters}},
                          "Whether each delimited field or each character of text is a symbol"),
       make_choice_option("--integers", options.integers,
                          {{"index", IntegerReading::index}, {"value", IntegerReading::value}},
                          "Whether a .npy array has 0-based indices or the symbols themselves"),
       make_columns_option(options.columns),
       make_option("--group-by", "COLUMN", options.group_by,
                   "Start a new sequence where this table column changes"),
       make_yes_no_option("--header", options.has_header,
                          "Whether a line of column names precedes the data"),
       make_yes_no_option("--index-column", options.has_index_column,
                          "Whether the first field of each line is a label"),
       make_choice_option(
           "--delimiter", options.delimiter,
           {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"pipe", '|'}},
           "A table's delimiter; default: detected"),
       make_choice_option("--decimal", options.decimal_mark, {{"point", '.'}, {"comma", ','}},
                          "A table's decimal mark; default: detected"),
       make_choice_option(
           "--empty-rows", options.empty_rows,
           {{"skip", EmptyRows::skip}, {"missing", EmptyRows::missing}},
           "Whether a table row of empty cells is ignored or is a step of missing data")});
}

void apply_input_arguments(const InputArguments& arguments, Encoding& encoding) {
  encoding.options = arguments.options;
  if (arguments.options.integers == IntegerReading::value &&
      !encoding.alphabet->has_numeric_symbols())
    throw Error("--integers value: the model's symbols are not numbers; omit the option");
  // Empty cells and NaN are always missing features.
  if (!arguments.unknown || (encoding.reads_features && arguments.unknown == "missing")) return;
  try {
    encoding.unknown_code = encoding.alphabet->parse_unknown(*arguments.unknown);
  } catch (const Error& error) {
    throw Error(std::string("--unknown: ") + error.what());
  }
}

}  // namespace vitgen::cli
