// Apache Mahout's `viterbi` command, with its flags and files.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <optional>

#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/decode/job.hpp"
#include "generator/cli/decode/output_queue.hpp"
#include "generator/cli/decode/pipeline.hpp"
#include "generator/cli/options.hpp"
#include "generator/formats/model_reader.hpp"

namespace vitgen::cli {
namespace {

struct ViterbiArguments {
  std::string model_path;
  std::string input_path;
  std::string output_path;
  bool prints_likelihood = false;
  // Mahout uses float64. The same precision makes near-ties between paths resolve identically.
  EngineOptions engine{.use_float64 = true};
};

/// Formats `value` like Java's Double.toString, because scripts parse Mahout's output.
std::string format_java_double(double value) {
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const bool is_fixed_notation = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
  std::array<char, 32> buffer{};
  const auto format = is_fixed_notation ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string text(buffer.begin(),
                         std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  const std::size_t exponent_offset = text.find('e');
  return text.substr(0, exponent_offset) + (!text.contains('.') ? ".0" : "") +
         (is_fixed_notation ? "" : fmt::format("E{}", std::stoi(text.substr(exponent_offset + 1))));
}

void print_states(std::span<const State> states, OutputQueue& output_queue) {
  TextBuffer text = output_queue.acquire_buffer();
  for (const State state : states) {
    char* cursor = write_integer(text.reserve_bytes(kMaxNumberLength + 1), state);
    *cursor = ' ';
    text.commit_bytes(cursor + 1);
  }
  output_queue.enqueue_text(std::move(text));
}

void run_viterbi(const ViterbiArguments& arguments) {
  OutputFile out(arguments.output_path,
                 collect_input_paths(arguments.model_path, {arguments.input_path}));
  const Model model = read_model(arguments.model_path, print_warning);
  if (!model.reads_symbols())
    throw Error(arguments.model_path +
                ": the model has no emissions of symbols; use vitgen decode");
  const Decoder decoder =
      create_decoder_for_inputs(model, {&arguments.input_path, 1}, arguments.engine);
  std::optional<LikelihoodStream> likelihood_stream;
  if (arguments.prints_likelihood) likelihood_stream = decoder.open_likelihood_stream();

  const Encoding encoding{.alphabet = &decoder.alphabet()};
  const auto reader =
      create_symbol_index_reader(ByteSource::open_file(arguments.input_path), encoding);
  reader->advance_to_next_record();
  OutputQueue output_queue(out, 0);
  output_queue.begin_transaction();
  Stream stream = decoder.stream(
      {.sink = [&](std::span<const State> states) { print_states(states, output_queue); }});
  ProgressBar progress("symbols");
  const std::size_t block_size = stream.get_preferred_block_size();
  const auto observations =
      std::make_unique_for_overwrite<std::byte[]>(block_size * encoding.get_step_bytes());
  std::uint64_t length = 0;
  while (const std::size_t count = reader->read_steps(observations.get(), block_size)) {
    const Sequence block = encoding.create_sequence_view(observations.get(), count);
    stream.push(block);
    if (likelihood_stream) likelihood_stream->push(block);
    progress.update_progress(length += count, reader->get_source().get_progress_fraction());
  }
  const Decoding result = stream.finish();
  if (result.died_at) output_queue.roll_back_transaction();
  output_queue.commit_transaction();
  warn_if_impossible(arguments.input_path, reader->get_name(), length, result);
  out.commit_output();

  if (!likelihood_stream) return;
  const double log_likelihood = likelihood_stream->finish().log_prob;
  OutputFile standard_output("-");
  standard_output.write_text(fmt::format("Likelihood: {}\nLog-likelihood: {}\n",
                                         format_java_double(std::exp(log_likelihood)),
                                         format_java_double(log_likelihood)));
  standard_output.commit_output();
}

}  // namespace

Command make_viterbi_command() {
  const auto arguments = std::make_shared<ViterbiArguments>();
  Command command{
      "viterbi",
      "Decode one sequence as Apache Mahout's viterbi does",
      {make_required(make_option("-m,--model", "FILE", arguments->model_path,
                                 "A Mahout, JSON or .chmm model")),
       make_required(make_option("-i,--input", "FILE", arguments->input_path,
                                 "One sequence of 0-based symbol indices")),
       make_required(make_output_option(arguments->output_path)),
       make_flag("-l,--likelihood", arguments->prints_likelihood,
                 "Print the probability of the sequence over all paths, and its natural logarithm"),
       make_quiet_option()},
      [arguments] { run_viterbi(*arguments); }};
  add_engine_options(command, arguments->engine);
  return command;
}

}  // namespace vitgen::cli
