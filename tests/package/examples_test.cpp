#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "tests/package/project.hpp"

namespace vitgen::test {
namespace {

using testing::HasSubstr;

std::string build_and_run_program(const Project& project, const std::string& program,
                                  std::string_view input = {}) {
  project.configure_project(
      {get_prefix_path_option(), "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror"});
  project.build_project();
  return capture_output({project.get_build_path(program)}, input);
}

std::string repeat_text(const std::string& text, int repeat_count) {
  std::string result;
  while (repeat_count-- > 0) result += text;
  return result;
}

/// Returns the first fenced code block of the Markdown `page` that is tagged with `language`.
std::string extract_code_block(const std::string& page, const std::string& language) {
  const std::string opening_fence = "```" + language + "\n";
  const std::string rest = page.substr(page.find(opening_fence) + opening_fence.size());
  return rest.substr(0, rest.find("```"));
}

TEST(Examples, Casino) {
  EXPECT_THAT(build_and_run_program(Project("examples/casino"), "find_loaded_die"),
              HasSubstr("31524312453666166626663666124531425134\n"
                        "ffffffffffflllllllllllllllffffffffffff\n"));
}

TEST(Examples, CpgIslands) {
  const std::string background = repeat_text("ATTAAATTTA", 10) + "\n";
  const std::string island = repeat_text("CG", 50) + "\n";
  EXPECT_EQ(build_and_run_program(Project("examples/cpg_islands"), "find_islands",
                                  ">one with words\n" + background + island + island + background +
                                      ">none\n" + background + ">last\n" + background + background +
                                      island),
            "one\t99\t300\nlast\t199\t300\n");
}

TEST(Examples, Graphblas) {
  EXPECT_THAT(build_and_run_program(Project("examples/graphblas"), "compare"),
              HasSubstr("They agree."));
}

TEST(Examples, ManualProgramPrintsDocumentedOutput) {
  const std::string page = read_file(get_source_path("docs/cpp.md"));
  Project project;
  project.get_directory().write_file("CMakeLists.txt", extract_code_block(page, "cmake"));
  project.get_directory().write_file("main.cpp", extract_code_block(page, "cpp"));
  std::filesystem::copy(get_source_path("examples/casino/casino.json"),
                        project.get_directory().get_path());
  EXPECT_EQ(build_and_run_program(project, "app"), extract_code_block(page, "text"));
}

#ifdef VITGEN_NVCC
TEST(Examples, CudaManualProjectBuildsAndReportsMissingGpu) {
  Project project;
  project.get_directory().write_file(
      "CMakeLists.txt", extract_code_block(read_file(get_source_path("docs/cuda.md")), "cmake"));
  for (const char* file : {"examples/casino/casino.json", "examples/casino/main.cpp",
                           "examples/profile/knuckle.hmm"}) {
    std::filesystem::copy(get_source_path(file), project.get_directory().get_path());
  }
  project.configure_project({get_prefix_path_option(), "-DCMAKE_CUDA_COMPILER=" VITGEN_NVCC,
                             "-DCMAKE_CUDA_HOST_COMPILER=" VITGEN_NVCC_HOST_COMPILER});
  project.build_project();
  const ProcessResult outcome =
      run_command({"env", "CUDA_VISIBLE_DEVICES=", project.get_build_path("app")});
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.standard_error, HasSubstr("no GPU is available"));
  EXPECT_THAT(capture_output({"ldd", project.get_build_path("app")}),
              testing::Not(testing::ContainsRegex("LLVM|libcuda|nvrtc")));
}
#endif

}  // namespace
}  // namespace vitgen::test
