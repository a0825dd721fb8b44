#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <sstream>

#include "generator/bench/models.hpp"
#include "generator/bench/profiles.hpp"
#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/options.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/formats/hmmer.hpp"
#include "generator/formats/model_reader.hpp"
#include "runtime/support/parallel.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::cli {
namespace {

struct BenchArguments {
  std::vector<std::string> models;
  std::vector<std::string> inputs;
  std::string engines = "graphblas:0,graphblas:1,graphblas:2,generic,generated,auto";
  EngineOptions common_options;
  bench::MeasurementOptions measurement_options;
  bool json = false;
  std::string plot_path;
  std::string output_path;
};

std::vector<std::string> split_string(const std::string& text, char separator) {
  std::vector<std::string> tokens;
  std::istringstream stream(text + separator);
  for (std::string token; std::getline(stream, token, separator);) tokens.push_back(token);
  return tokens;
}

/// Parses an engine name followed by any of a level, a kernel and a precision: "generated:2:f64".
bench::EngineConfiguration parse_engine_configuration(const std::string& name,
                                                      EngineOptions options) {
  const std::vector<std::string> tokens = split_string(name, ':');
  make_engine_option(options.engine).value_callback(tokens.front());
  for (const std::string& token : std::span(tokens).subspan(1)) {
    if (token == "f64") {
      options.use_float64 = true;
    } else if (!token.empty() && is_digit(token.front())) {
      make_level_option(options.level).value_callback(token);
    } else {
      make_kernel_option(options.kernel).value_callback(token);
    }
  }
  bench::EngineConfiguration configuration{name, {options}};
  if (options.engine == Engine::graphblas && !options.use_float64) {
    configuration.variants.emplace_back(options).use_float32 = true;
  }
  return configuration;
}

std::vector<bench::EngineConfiguration> parse_engine_configurations(
    const BenchArguments& arguments) {
  std::vector<bench::EngineConfiguration> configurations;
  for (const std::string& name : split_string(arguments.engines, ',')) {
    try {
      configurations.push_back(parse_engine_configuration(name, arguments.common_options));
    } catch (const UsageError& error) {
      throw UsageError("--engines: " + std::string(error.what()));
    }
  }
  return configurations;
}

/// Returns the file name of each path, or `paths` unchanged if two file names are equal.
std::vector<std::string> get_display_names(const std::vector<std::string>& paths) {
  std::vector<std::string> names;
  for (const std::filesystem::path path : paths) {
    if (std::ranges::count(names, path.filename().string()) > 0) return paths;
    names.push_back(path.filename());
  }
  return names;
}

bench::Results measure_all_cases(const BenchArguments& arguments) {
  const std::vector<bench::EngineConfiguration> configurations =
      parse_engine_configurations(arguments);
  const Isa isa = arguments.common_options.runtime.get_effective_isa();
  require_supported_isa(isa);
  bench::Results results{.peak_throughput = bench::measure_peak_throughput(isa),
                         .thread_count = get_thread_count(arguments.common_options.runtime),
                         .models = get_display_names(arguments.models),
                         .inputs = get_display_names(arguments.inputs)};
  for (const bench::EngineConfiguration& configuration : configurations)
    results.engines.push_back(configuration.name);

  ProgressBar progress("cases");
  const auto case_count = static_cast<double>(arguments.models.size() * arguments.inputs.size());
  for (std::size_t model_index = 0; model_index < arguments.models.size(); ++model_index) {
    ByteSource source = ByteSource::open_file(arguments.models[model_index]);
    const std::optional<Model> model =
        is_profile_file(source) ? std::nullopt : std::optional(read_model(source, print_warning));
    const std::vector<Profile> profiles =
        model ? std::vector<Profile>() : read_profiles(std::move(source));
    for (std::size_t input_index = 0; input_index < arguments.inputs.size(); ++input_index) {
      try {
        results.cases.push_back(
            model ? bench::measure_model(*model, arguments.inputs[input_index], configurations,
                                         arguments.measurement_options)
                  : bench::measure_profiles(profiles, arguments.inputs[input_index], configurations,
                                            arguments.measurement_options));
      } catch (const Error& error) {
        throw Error(std::string(error.what()) + " (timing " + arguments.models[model_index] +
                    " on " + arguments.inputs[input_index] + ")");
      }
      results.cases.back().model_index = model_index;
      results.cases.back().input_index = input_index;
      progress.update_progress(results.cases.size(),
                               static_cast<double>(results.cases.size()) / case_count);
    }
  }
  return results;
}

std::filesystem::path resolve_path(const std::string& path) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

void run_bench(const BenchArguments& arguments) {
  if (!(arguments.measurement_options.min_seconds >= 0 &&
        arguments.measurement_options.min_seconds <= 3600)) {
    throw UsageError("--seconds: expected a value from 0 to 3600");
  }
  std::vector<std::string> input_paths = arguments.inputs;
  for (const std::string& model : arguments.models)
    input_paths = collect_input_paths(model, std::move(input_paths));
  for (const std::string& input : arguments.inputs) {
    if (arguments.models.size() > 1 && (input == "-" || std::filesystem::is_fifo(input)))
      throw UsageError(input +
                       ": --input is reread for each model, so it cannot be a pipe; use a file");
  }
  if (!arguments.plot_path.empty() && !arguments.output_path.empty() &&
      resolve_path(arguments.plot_path) == resolve_path(arguments.output_path))
    throw UsageError("-o and --plot name the same file; expected different paths");
  // Open the outputs first, so that an invalid path fails before the long measurement.
  OutputFile out(arguments.output_path, input_paths);
  std::optional<OutputFile> plot_file;
  if (!arguments.plot_path.empty()) plot_file.emplace(arguments.plot_path, input_paths);

  const bench::Results results = measure_all_cases(arguments);
  out.write_text(arguments.json ? bench::format_json(results) : bench::format_tables(results));
  out.commit_output();
  if (!plot_file) return;
  plot_file->write_text(bench::format_svg(results));
  plot_file->commit_output();
}

}  // namespace

Command make_bench_command() {
  const auto arguments = std::make_shared<BenchArguments>();
  Options& runtime = arguments->common_options.runtime;
  return {
      "bench",
      "Benchmark the engines and check that their scores agree",
      {make_positional_argument("MODEL", arguments->models, "Model files; their times are summed"),
       make_required(make_option("--input", "FILE", arguments->inputs,
                                 "Sequence files; one table row per file")),
       make_option("--engines,--engine", "LIST", arguments->engines,
                   "List of ENGINE[:LEVEL][:KERNEL][:f64]; default " + arguments->engines),
       make_choice_option("--report", arguments->measurement_options.needs_paths,
                          {{"scores", false}, {"path", true}}, "What the engines compute"),
       make_option("--seconds", "S", arguments->measurement_options.min_seconds,
                   "Repeat each run for S seconds and report the median; default 0.1"),
       make_flag("--json", arguments->json, "Print every case as JSON"),
       make_option("--plot", "F.svg", arguments->plot_path,
                   "Plot time against the number of states"),
       make_level_option(arguments->common_options.level),
       make_precision_option(arguments->common_options.use_float64),
       make_kernel_option(arguments->common_options.kernel), make_threads_option(runtime.threads),
       make_isa_option(runtime.isa), make_memory_option(runtime.memory),
       make_output_option(arguments->output_path), make_quiet_option()},
      [arguments] { run_bench(*arguments); }};
}

}  // namespace vitgen::cli
