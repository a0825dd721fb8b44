// Builds downstream CMake projects outside the source tree.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {

using ArgumentList = std::vector<std::string>;

/// Returns the standard output of `command`. If it fails, throws an error that includes its output.
std::string capture_output(const ArgumentList& command, std::string_view input = {});

/// Packages this build with CPack, extracts it, and moves it to a path that contains a space.
const std::filesystem::path& get_install_prefix();

/// A temporary copy of `source_directory` in this repository, or an empty project if that is empty.
class Project {
 public:
  explicit Project(const std::filesystem::path& source_directory = {});

  [[nodiscard]] TemporaryDirectory& get_directory() { return directory_; }
  [[nodiscard]] std::filesystem::path get_build_path(const std::string& name) const {
    return directory_ / "build" / name;
  }

  /// Runs CMake with no build type and the default flags.
  [[nodiscard]] ProcessResult try_configure_project(const ArgumentList& options) const;
  void configure_project(const ArgumentList& options) const;
  /// Returns the standard output of the build.
  std::string build_project() const;  // NOLINT(modernize-use-nodiscard)

 private:
  TemporaryDirectory directory_;
};

/// Returns the CMake option that makes find_package search `get_install_prefix()`.
std::string get_prefix_path_option();

}  // namespace vitgen::test
