#include <gmock/gmock.h>

#include <filesystem>

#include "tests/package/project.hpp"

namespace vitgen::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

ProcessResult decode_casino(const fs::path& program, const fs::path& cache) {
  return run_command({"env", "VITGEN_CACHE=" + cache.string(), program, "decode",
                      get_source_path("examples/casino/casino.json"), "-", "--engine", "generated"},
                     "3151166\n");
}

TEST(Install, DoesNotReferenceSourceOrBuildDirectory) {
  for (const auto& file : fs::directory_iterator(get_install_prefix() / "lib/cmake/vitgen")) {
    EXPECT_THAT(read_file(file), Not(HasSubstr(VITGEN_BINARY_DIR))) << file;
    EXPECT_THAT(read_file(file), Not(HasSubstr(get_source_path("runtime").string()))) << file;
  }
}

TEST(Install, NeedsClangOnlyWhenTheCacheMisses) {
  const TemporaryDirectory directory;
  fs::copy(get_install_prefix() / "bin", directory / "bin");
  const ProcessResult failed = decode_casino(directory / "bin/vitgen", directory / "cache");
  EXPECT_EQ(failed.exit_status, 1);
  EXPECT_THAT(failed.standard_error, HasSubstr("libvitgen_clang.so and LLVM 22"));

  fs::create_symlink(get_install_prefix() / "bin/vitgen", directory / "link");
  const ProcessResult compiled = decode_casino(directory / "link", directory / "cache");
  EXPECT_THAT(compiled.standard_output, HasSubstr("0\t7\t-13.543")) << compiled;
  EXPECT_EQ(decode_casino(directory / "bin/vitgen", directory / "cache").standard_output,
            compiled.standard_output);
}

TEST(Install, RuntimeComponentCompilesOnlyMatchingContractVersion) {
  Project project;
  const fs::path prefix = project.get_directory() / "runtime";
  capture_output(
      {VITGEN_CMAKE, "--install", VITGEN_BINARY_DIR, "--component", "runtime", "--prefix", prefix});
  EXPECT_FALSE(fs::exists(prefix / "bin"));
  capture_output({get_program_path(), "generate", get_source_path("examples/casino/casino.json"),
                  "-o", project.get_directory().get_path()});
  fs::copy(get_source_path("examples/casino/main.cpp"), project.get_directory().get_path());
  project.get_directory().write_file("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 4.4)
    project(shipped LANGUAGES CXX)
    find_package(vitgen REQUIRED)
    add_executable(app main.cpp casino.cpp)
    target_link_libraries(app PRIVATE vitgen::runtime))");
  project.configure_project({"-DCMAKE_PREFIX_PATH=" + prefix.string()});
  project.build_project();
  EXPECT_THAT(capture_output({project.get_build_path("app"), "3151166"}),
              HasSubstr("log probability -13.5432"));

  const fs::path contract = "runtime/include/vitgen/contract.hpp";
  project.get_directory().write_file(contract, read_file(project.get_directory() / contract) +
                                                   "#undef VITGEN_CONTRACT_VERSION\n"
                                                   "#define VITGEN_CONTRACT_VERSION 999\n");
  const ProcessResult outcome = run_command({VITGEN_CMAKE, "--build", project.get_build_path("")});
  EXPECT_NE(outcome.exit_status, 0);
  EXPECT_THAT(outcome.standard_output, HasSubstr("of vitgen's kernel contract; generate it again"));
}

}  // namespace
}  // namespace vitgen::test
