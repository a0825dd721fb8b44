#include "tests/package/project.hpp"

#include <sstream>
#include <stdexcept>

namespace vitgen::test {
namespace {

namespace fs = std::filesystem;

std::string get_output_or_throw(const ProcessResult& outcome) {
  if (outcome.exit_status == 0) return outcome.standard_output;
  std::ostringstream text;
  text << outcome;
  throw std::runtime_error(text.str());
}

}  // namespace

std::string capture_output(const ArgumentList& command, std::string_view input) {
  return get_output_or_throw(run_command(command, input));
}

const fs::path& get_install_prefix() {
  static const TemporaryDirectory package_directory;
  static const fs::path prefix = [] {
    capture_output({VITGEN_CPACK, "--config", fs::path(VITGEN_BINARY_DIR) / "CPackConfig.cmake",
                    "-B", package_directory.get_path(), "-D", "CPACK_PACKAGE_FILE_NAME=package"});
    capture_output(
        {"tar", "-xf", package_directory / "package.tar.gz", "-C", package_directory.get_path()});
    fs::remove_all(package_directory / "_CPack_Packages");
    fs::rename(package_directory / "package", package_directory / "moved here");
    return package_directory / "moved here";
  }();
  return prefix;
}

std::string get_prefix_path_option() {
  return "-DCMAKE_PREFIX_PATH=" + get_install_prefix().string();
}

Project::Project(const fs::path& source_directory) {
  if (!source_directory.empty())
    fs::copy(get_source_path(source_directory), directory_.get_path(), fs::copy_options::recursive);
}

ProcessResult Project::try_configure_project(const ArgumentList& options) const {
  ArgumentList command{VITGEN_CMAKE,        "-G", "Ninja", "-S", directory_.get_path(), "-B",
                       directory_ / "build"};
  command.insert(command.end(), options.begin(), options.end());
  return run_command(command);
}

void Project::configure_project(const ArgumentList& options) const {
  get_output_or_throw(try_configure_project(options));
}

std::string Project::build_project() const {
  return capture_output({VITGEN_CMAKE, "--build", directory_ / "build"});
}

}  // namespace vitgen::test
