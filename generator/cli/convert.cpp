#include <memory>

#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/options.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/formats/model_reader.hpp"
#include "generator/formats/model_writer.hpp"
#include "runtime/io/file_name.hpp"

namespace vitgen::cli {
namespace {

struct ConvertArguments {
  std::string model_path;
  std::string output_path;
};

void run_convert(const ConvertArguments& arguments) {
  const std::string extension = get_file_extension(arguments.output_path);
  const bool is_stream = arguments.output_path.empty() || arguments.output_path == "-" ||
                         arguments.output_path.starts_with("/dev/");
  if (!is_stream && extension != ".json" && extension != ".chmm") {
    throw UsageError("--output: the file name must end in .json or .chmm");
  }
  const Model model = read_model(arguments.model_path, print_warning);
  OutputFile out(arguments.output_path, {&arguments.model_path, 1});
  const TextSink sink = [&out](std::string_view text) { out.write_text(text); };
  if (extension == ".chmm") {
    write_chmm(model, sink, print_warning);
  } else {
    write_json(model, sink);
  }
  out.commit_output();
}

}  // namespace

Command make_convert_command() {
  const auto arguments = std::make_shared<ConvertArguments>();
  return {"convert",
          "Write a model as JSON or .chmm",
          {make_model_argument(arguments->model_path),
           make_option("-o,--output", "FILE", arguments->output_path,
                       "OUT.json or OUT.chmm; by default JSON on standard output"),
           make_quiet_option()},
          [arguments] { run_convert(*arguments); }};
}

}  // namespace vitgen::cli
