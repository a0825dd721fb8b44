#pragma once

#include <span>
#include <vector>

#include "generator/cli/command.hpp"

namespace vitgen::cli {

/// Runs the command that `arguments` selects, prints any error, and returns the exit status: 0 for
/// success, 1 for invalid input or failure, 2 for a usage error. `arguments[0]` is the program.
int run_program(const std::vector<Command>& commands, std::span<const char* const> arguments);

}  // namespace vitgen::cli
