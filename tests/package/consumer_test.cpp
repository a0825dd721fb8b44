#include "tests/package/consumer.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/random_model.hpp"
#include "vitgen/isa.hpp"

namespace vitgen::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::map<std::string, Model> make_two_models() {
  return {{"first", create_random_model({.state_count = 3})},
          {"second", create_random_model({.state_count = 5})}};
}

/// Commits a copy of the working tree to a temporary git repository, and returns the CMake option
/// that fetches from it.
std::string create_repository_option() {
  static const TemporaryDirectory directory;
  if (!fs::exists(directory / ".git")) {
    for (const char* name :
         {"CMakeLists.txt", "LICENSE", "cmake", "generator", "runtime", "templates"}) {
      fs::copy(get_source_path(name), directory / name, fs::copy_options::recursive);
    }
    capture_output({"git", "-C", directory.get_path(), "init", "--initial-branch=main"});
    capture_output({"git", "-C", directory.get_path(), "add", "."});
    capture_output({"git", "-C", directory.get_path(), "-c", "user.name=test", "-c",
                    "user.email=test", "-c", "commit.gpgsign=false", "commit", "--message=Test"});
  }
  return "-DVITGEN_REPOSITORY=file://" + directory.get_path().string();
}

std::string get_host_generator_option() {
  return "-DVITGEN_EXECUTABLE=" + get_program_path().string();
}

class EachCompiler : public testing::TestWithParam<std::string> {};

TEST_P(EachCompiler, BuildsManyModelsIntoOneProgramWithoutAWarning) {
  const auto models = make_assorted_models();
  const ConsumerProject consumer(models);
  consumer.configure_project({get_prefix_path_option(), "-DCMAKE_CXX_COMPILER=" + GetParam(),
                              "-Dchain_OPTIONS=LEVEL;1", "-Dodd_OPTIONS=LEVEL;2;PRECISION;f64"});
  consumer.build_project();
  for (const Isa isa : get_supported_isas())
    consumer.expect_results_match_oracle(std::string(get_name(isa)));
#if defined(__x86_64__)
  consumer.expect_results_match_oracle("", {"qemu-x86_64", "-cpu", "Opteron_G1"});  // SSE2 only
#endif

  const std::string program = consumer.get_build_path("consumer");
  std::string names;
  for (const std::string& name : models.at("odd").states) names += name + "\n";
  EXPECT_EQ(capture_output({program, "odd", "names"}), names);
  EXPECT_EQ(capture_output({program, "tiny", "costs"}), "possible 1, allocations 0, threads 1\n");
  const std::string libraries = capture_output({"ldd", program});
  EXPECT_THAT(libraries, HasSubstr("libstdc++"));
  EXPECT_THAT(libraries, Not(ContainsRegex("LLVM|clang|graphblas|fmt")));
}

INSTANTIATE_TEST_SUITE_P(ConsumerProject, EachCompiler,
                         testing::Values("g++-12", "clang++-14", "clang++-22"));

TEST(ConsumerProject, RebuildsOnlyWhenModelOrGeneratorChanges) {
  ConsumerProject consumer(make_two_models());
  const std::string isa(get_name(get_supported_isas().back()));
  consumer.configure_project(
      {get_prefix_path_option(), "-Dfirst_OPTIONS=ISA;" + isa, "-Dsecond_OPTIONS=ISA;" + isa});
  consumer.build_project();
  EXPECT_THAT(consumer.build_project(), HasSubstr("no work to do"));

  consumer.set_model("second", create_random_model({.state_count = 6, .seed = 2}));
  const std::string log = consumer.build_project();
  EXPECT_THAT(log, HasSubstr("Generating the decoder second"));
  EXPECT_THAT(log, Not(HasSubstr("first")));
  consumer.expect_results_match_oracle("");

  fs::last_write_time(get_install_prefix() / "bin/vitgen", fs::file_time_type::clock::now());
  EXPECT_THAT(consumer.build_project(), HasSubstr("Generating the decoder first"));
  EXPECT_THAT(consumer.build_project(), HasSubstr("no work to do"));
}

TEST(ConsumerProject, InvalidCmakeArgumentsAreErrors) {
  const ConsumerProject consumer(make_two_models());
  const std::map<std::string, std::string> invalid_options{
      {"LEVL;1", "unknown arguments: LEVL;1"},
      {"LEVEL", "no value after LEVEL"},
      {"ISA;avx2;LEVL;1", "unknown ISA 'LEVL'"},
      {"TARGET;c", "unknown TARGET 'c'"}};
  for (const auto& [options, message] : invalid_options) {
    const ProcessResult outcome =
        consumer.try_configure_project({get_prefix_path_option(), "-Dfirst_OPTIONS=" + options});
    EXPECT_NE(outcome.exit_status, 0);
    EXPECT_THAT(outcome.standard_error, HasSubstr(message));
  }
}

// Rebuilding the generator would take minutes, so this test only inspects Ninja's command list.
TEST(ConsumerProject, FetchesTheGeneratorAndBuildsItFirst) {
  const ConsumerProject consumer(make_two_models());
  consumer.configure_project({create_repository_option()});
  EXPECT_THAT(
      capture_output({"ninja", "-C", consumer.get_build_path(""), "-t", "commands", "first"}),
      ContainsRegex("libvitgen_clang.so.*-o [^ ]*/bin/vitgen .*/bin/vitgen generate"));
}

TEST(ConsumerProject, FetchesTheRuntimeAndCrossBuildsItWithoutLlvmOrGraphblas) {
  const ConsumerProject consumer(make_assorted_models());
  consumer.configure_project({create_repository_option(), get_host_generator_option(),
                              "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
                              "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
                              "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc"});
  EXPECT_THAT(read_file(consumer.get_build_path("CMakeCache.txt")),
              Not(ContainsRegex("(LLVM|Clang|fmt)_DIR|libgraphblas")));
  consumer.build_project();
  consumer.expect_results_match_oracle("neon", {"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"});
}

}  // namespace
}  // namespace vitgen::test
