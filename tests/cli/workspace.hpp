#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {

/// A two-state model in which only the first state emits A and only the second emits C, so the
/// input determines the path. No state emits G, and both emit T.
inline constexpr std::string_view kIdentityModelJson = R"({
  "states": ["in a", "c"], "labels": ["label a", "label\tc"], "alphabet": ["A", "C", "G", "T"],
  "start": [0.5, 0.5], "transitions": [[0.5, 0.5], [0.5, 0.5]],
  "emissions": [[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5]]})";

/// A fixture that runs shell scripts in a temporary directory containing that model as `m.json`.
class Workspace : public testing::Test {
 protected:
  Workspace() { directory_.write_file("m.json", kIdentityModelJson); }

  /// Runs `script` in bash, with the program under test on PATH as `vitgen`.
  [[nodiscard]] ProcessResult run_shell(const std::string& script,
                                        std::string_view input = {}) const {
    return run_command({"bash", "-o", "pipefail", "-c", R"(cd "$0"; PATH=$1:$PATH; )" + script,
                        directory_.get_path(), get_program_path().parent_path()},
                       input);
  }

  /// Returns the standard output of `script`, and expects exit status 0.
  [[nodiscard]] std::string capture_output(const std::string& script,
                                           std::string_view input = {}) const {
    const ProcessResult outcome = run_shell(script, input);
    EXPECT_EQ(outcome.exit_status, 0) << script << '\n' << outcome.standard_error;
    return outcome.standard_output;
  }

  /// Expects `script` to exit with `status`, with empty stdout and with `message` in stderr.
  void expect_failure(const std::string& script, int status, std::string_view message) const {
    const ProcessResult outcome = run_shell(script);
    EXPECT_EQ(outcome.exit_status, status) << script << '\n' << outcome.standard_error;
    EXPECT_EQ(outcome.standard_output, "") << script;
    EXPECT_NE(outcome.standard_error.find(message), std::string::npos) << script << '\n'
                                                                       << outcome.standard_error;
  }

  [[nodiscard]] std::set<std::string> list_files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(directory_.get_path()))
      names.insert(entry.path().filename());
    return names;
  }

  TemporaryDirectory directory_;
};

}  // namespace vitgen::test
