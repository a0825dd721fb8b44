#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace vitgen::test {

struct ProcessResult {
  /// The exit status, or 128 plus the number of the signal that terminated the process.
  int exit_status = 0;
  std::string standard_output;
  std::string standard_error;
};

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result);

/// Runs `command` with `input` as its standard input, searching PATH for `command[0]`. No shell is
/// involved: start with "env" to set a variable, or with "sh", "-c" to run a pipeline.
ProcessResult run_command(std::vector<std::string> command, std::string_view input = {});

/// Returns the path of this build's vitgen executable.
std::filesystem::path get_program_path();

ProcessResult run_vitgen(std::vector<std::string> arguments, std::string_view input = {});

}  // namespace vitgen::test
