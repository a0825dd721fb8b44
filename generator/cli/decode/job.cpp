#include "generator/cli/decode/job.hpp"

#include <utility>

#include "generator/cli/console.hpp"
#include "generator/cli/options.hpp"
#include "generator/engines/cached_model.hpp"
#include "generator/formats/model_reader.hpp"
#include "runtime/io/file_name.hpp"

namespace vitgen::cli {
namespace {

bool has_model_extension(const std::string& path) {
  const std::string extension = get_file_extension(path);
  return extension == ".json" || extension == ".chmm" || extension == ".model";
}

template <class Load>
auto load_model(const JobArguments& arguments, const Load& loader) {
  try {
    return loader();
  } catch (const Error&) {
    if (has_model_extension(arguments.model_path) || !has_model_extension(arguments.input_paths[0]))
      throw;
    throw Error(arguments.model_path + ": not a valid model file, but " + arguments.input_paths[0] +
                " has a model extension; give the model first, then the input");
  }
}

EngineOptions make_job_options(EngineOptions options, std::uint64_t step_count) {
  options.runtime.memory /= 2;
  options.expected_step_count = static_cast<double>(step_count);
  return options;
}

}  // namespace

void add_job_options(Command& command, JobArguments& arguments) {
  command.options.insert(
      command.options.end(),
      {make_model_argument(arguments.model_path),
       make_positional_argument("INPUT", arguments.input_paths,
                                "FASTA, FASTQ, text, a table, .ess or .npy; - is standard input"),
       make_output_option(arguments.output_path), make_quiet_option()});
  add_input_options(command, arguments.input);
  add_engine_options(command, arguments.engine);
}

Decoder create_decoder_for_inputs(const Model& model, std::span<const std::string> paths,
                                  const EngineOptions& options) {
  return make_decoder(
      model, make_job_options(
                 options, estimate_step_count(paths, model.alphabet.size(), model.score_column)));
}

Decoder create_job_decoder(const JobArguments& arguments) {
  const EngineOptions& options = arguments.engine;
  if (options.engine != Engine::automatic && options.engine != Engine::generated) {
    return create_decoder_for_inputs(
        load_model(arguments, [&] { return read_model(arguments.model_path, print_warning); }),
        arguments.input_paths, options);
  }
  PreparedModel model = load_model(arguments, [&] {
    return load_cached_model(arguments.model_path, options.use_float64, print_warning);
  });
  const std::uint64_t step_count =
      estimate_step_count(arguments.input_paths, model.alphabet.size(), model.costs.score_column);
  return make_decoder(std::move(model), make_job_options(options, step_count));
}

Inputs create_job_inputs(const JobArguments& arguments, const Decoder& decoder) {
  const Graph& graph = decoder.get_graph();
  const auto features = decoder.names().features;
  Inputs inputs{arguments.input_paths, arguments.input.format,
                Encoding::create_for_model(decoder.alphabet(), graph.score_column,
                                           graph.distribution, {features.begin(), features.end()})};
  apply_input_arguments(arguments.input, inputs.encoding);
  inputs.uses_large_batches = arguments.engine.engine == Engine::cuda;
  if (inputs.encoding.reads_scores() && !inputs.encoding.reads_features &&
      !inputs.encoding.allows_extra_columns)
    inputs.encoding.column_names.assign(decoder.names().states.begin(),
                                        decoder.names().states.end());
  return inputs;
}

}  // namespace vitgen::cli
