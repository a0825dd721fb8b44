// What `decode` and `likelihood` share: their common arguments, and loading the model.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "generator/cli/command.hpp"
#include "generator/cli/decode/input_batch.hpp"
#include "generator/cli/input_options.hpp"
#include "generator/engines/engine.hpp"

namespace vitgen::cli {

struct JobArguments {
  std::string model_path;
  std::vector<std::string> input_paths;
  InputArguments input;
  EngineOptions engine;
  std::string output_path;
};

/// Adds MODEL, INPUT... and the options for input, output and the engine to `command`.
void add_job_options(Command& command, JobArguments& arguments);

/// Loads the model and creates its decoder.
Decoder create_job_decoder(const JobArguments& arguments);

/// The result refers to `decoder`.
Inputs create_job_inputs(const JobArguments& arguments, const Decoder& decoder);

/// Creates a decoder for the files at `paths`. Half of the memory budget is reserved for I/O.
Decoder create_decoder_for_inputs(const Model& model, std::span<const std::string> paths,
                                  const EngineOptions& options);

}  // namespace vitgen::cli
