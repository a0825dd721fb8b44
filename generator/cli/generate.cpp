#include "generator/emit/generate.hpp"

#include <algorithm>
#include <filesystem>
#include <list>
#include <memory>
#include <ranges>

#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/options.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/emit/cuda_source.hpp"
#include "generator/emit/profile_source.hpp"
#include "generator/formats/hmmer.hpp"
#include "generator/formats/model_reader.hpp"
#include "generator/specialize/request.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cli {
namespace {

struct GenerateArguments {
  std::string model_path;
  std::string output_directory;
  std::string name;
  std::string namespace_name;
  Language target = Language::cpp;
  std::vector<Isa> isas;
  GenerateOptions options;
};

GenerateOptions make_generate_options(const GenerateArguments& arguments) {
  GenerateOptions options = arguments.options;
  try {
    options.naming =
        make_output_names(arguments.model_path, arguments.name, arguments.namespace_name);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  if (!arguments.isas.empty()) {
    std::erase_if(options.isas,
                  [&](Isa isa) { return std::ranges::count(arguments.isas, isa) == 0; });
  }
  return options;
}

std::vector<GeneratedFile> generate_source_files(const GenerateArguments& arguments) {
  const GenerateOptions options = make_generate_options(arguments);
  const bool is_cuda_target = arguments.target == Language::cuda;
  if (is_cuda_target && !arguments.isas.empty())
    throw UsageError("--isa applies only to --target cpp; omit it");
  ByteSource source = ByteSource::open_file(arguments.model_path);
  if (!options.sum_product_directions.empty() && is_profile_file(source))
    throw UsageError("--algorithms forward and posteriors do not apply to a profile; omit them");
  const auto generate_for_target = [&](const auto& model) {
    return is_cuda_target ? cuda::generate_files(model, options) : generate_cpp(model, options);
  };
  return is_profile_file(source) ? generate_for_target(read_single_profile(std::move(source)))
                                 : generate_for_target(read_model(source, print_warning));
}

/// Throws Error if writing to `path` would destroy a file that vitgen did not generate.
void check_replaceable(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return;
  ByteSource source = ByteSource::open_file(path);
  source.skip_bom();
  const std::string_view text = source.peek_bytes(kGeneratedFilePrefix.size());
  if (text.empty() || text.starts_with(kGeneratedFilePrefix)) return;
  throw Error(path.string() +
              ": vitgen did not generate this file, and will not replace it; pass another --name "
              "or output directory");
}

void run_generate(const GenerateArguments& arguments) {
  const std::vector<GeneratedFile> files = generate_source_files(arguments);
  const std::filesystem::path output_directory = arguments.output_directory;
  for (const GeneratedFile& file : files) check_replaceable(output_directory / file.name);
  std::error_code error;
  std::filesystem::create_directories(output_directory, error);
  if (error)
    throw Error(arguments.output_directory +
                ": cannot create the output directory: " + error.message());
  // Neither file is replaced until both are written.
  std::list<OutputFile> outputs;
  for (const GeneratedFile& file : files) {
    OutputFile& output =
        outputs.emplace_back(output_directory / file.name, std::span(&arguments.model_path, 1));
    output.write_text(file.text);
    output.flush_buffer();
  }
  for (OutputFile& output : outputs) output.commit_output();
}

Option make_isa_list_option(std::vector<Isa>& isas) {
  return {"--isa", "avx512|avx2|sse2|neon",
          "Comma-separated instruction sets to generate kernels for; default: all four",
          [&isas](const std::string& text) {
            for (const auto token : std::views::split(text, ',')) {
              isas.push_back(parse_isa({token.begin(), token.end()}));
            }
          },
          Option::Arity::multiple};
}

Option make_algorithms_option(std::vector<Recurrence>& directions) {
  return {"--algorithms", "viterbi|forward|posteriors",
          "Comma-separated algorithms to generate; forward is for likelihoods, and viterbi is "
          "always included",
          [&directions](const std::string& text) {
            for (const auto token : std::views::split(text, ',')) {
              const std::string name(token.begin(), token.end());
              if (name == "posteriors") {
                directions = {Recurrence::forward, Recurrence::backward};
              } else if (name != "forward" && name != "viterbi") {
                throw Error("unknown algorithm '" + name + "'; use viterbi, forward or posteriors");
              } else if (name == "forward" && directions.empty()) {
                directions = {Recurrence::forward};
              }
            }
          },
          Option::Arity::multiple};
}

}  // namespace

Command make_generate_command() {
  const auto arguments = std::make_shared<GenerateArguments>();
  Option level = make_level_option(arguments->options.level);
  level.help =
      "The specialisation level; auto selects 1 or higher if that is within 10% of the fastest";
  return {"generate",
          "Write a decoder for a model as source code",
          {make_model_argument(arguments->model_path),
           make_required(make_option("-o,--output", "DIR", arguments->output_directory,
                                     "The output directory")),
           make_option("--name", "N", arguments->name,
                       "Write N.hpp and N.cpp; default: the model's name"),
           make_option("--namespace", "NAME", arguments->namespace_name,
                       "The namespace of model(); default: N"),
           make_choice_option("--target", arguments->target,
                              {{"cpp", Language::cpp}, {"cuda", Language::cuda}},
                              "The output language; cuda writes N.cu instead of N.cpp"),
           make_algorithms_option(arguments->options.sum_product_directions), level,
           make_isa_list_option(arguments->isas),
           make_precision_option(arguments->options.use_float64), make_quiet_option()},
          [arguments] { run_generate(*arguments); }};
}

}  // namespace vitgen::cli
