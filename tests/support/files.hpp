#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "generator/bench/temporary_directory.hpp"

/// Skips the test unless the environment variable VITGEN_DATA is set.
#define VITGEN_REQUIRE_DATA() \
  if (!::vitgen::test::has_data_directory()) GTEST_SKIP() << "VITGEN_DATA is not set"

namespace vitgen::test {

bool has_data_directory();

/// Returns the path of a file under $VITGEN_DATA, such as "real/casino.json".
std::filesystem::path get_data_path(const std::filesystem::path& name);

/// Returns the path of a file in the source tree, such as "examples/casino/casino.json".
std::filesystem::path get_source_path(const std::filesystem::path& name);

/// Throws if the file cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Splits tab-separated `text` into rows of cells.
std::vector<std::vector<std::string>> parse_table(const std::string& text);

class TemporaryDirectory : public bench::TemporaryDirectory {
 public:
  std::filesystem::path operator/(const std::filesystem::path& name) const {
    return get_path() / name;
  }

  /// Creates the file `name` and its parent directories, and returns its path.
  std::filesystem::path write_file(const std::filesystem::path& name, std::string_view content);
};

}  // namespace vitgen::test
