#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace vitgen::test {

namespace fs = std::filesystem;

namespace {

fs::path get_data_directory() {
  const char* directory = std::getenv("VITGEN_DATA");
  return directory == nullptr ? "" : directory;
}

}  // namespace

bool has_data_directory() { return !get_data_directory().empty(); }

fs::path get_data_path(const fs::path& name) { return get_data_directory() / name; }

fs::path get_source_path(const fs::path& name) { return VITGEN_SOURCE_DIR / name; }

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

std::vector<std::vector<std::string>> parse_table(const std::string& text) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, '\t');) rows.back().push_back(cell);
  }
  return rows;
}

fs::path TemporaryDirectory::write_file(const fs::path& name, std::string_view content) {
  fs::path file = get_path() / name;
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return file;
}

}  // namespace vitgen::test
