// The options of every command that reads sequences, tables or arrays.
#pragma once

#include <optional>
#include <string>

#include "generator/cli/command.hpp"
#include "runtime/io/readers.hpp"

namespace vitgen::cli {

struct InputArguments {
  InputFormat format = InputFormat::automatic;
  std::optional<std::string> unknown;
  InputOptions options;
};

/// Adds `--format`, `--unknown` and the options for text and tables to `command`.
void add_input_options(Command& command, InputArguments& arguments);

/// Sets `encoding.options` and `encoding.unknown_code`. Throws Error if an option does not apply to
/// the model.
void apply_input_arguments(const InputArguments& arguments, Encoding& encoding);

}  // namespace vitgen::cli
