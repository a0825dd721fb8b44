#include "generator/emit/generate.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "generator/specialize/specialize.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/subprocess.hpp"
#include "vitgen/error.hpp"

namespace vitgen::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string generate_source(const ModelParameters& parameters, std::optional<int> level = {}) {
  return generate_cpp(create_random_model(parameters),
                      {.naming = {"m", "m"}, .level = level, .isas = {Isa::avx512}})
      .at(1)
      .text;
}

std::string get_casino_path() { return get_source_path("examples/casino/casino.json"); }

TEST(Generate, EmitsPtAndPbTablesAndBothKernels) {
  const std::string source = generate_source({.state_count = 3}, 1);
  EXPECT_THAT(source, HasSubstr("// The model has 3 states and 9 edges, and reads 4 symbols."));
  EXPECT_THAT(source, ContainsRegex("// lanes +avx512 +fixed32 +1 +[0-9.]+\n"));
  for (const char* expected_fragment :
       {"unsigned int PT[] = {", "unsigned int PB[] = {", "entry<avx512_fixed32::run_lanes_kernel>",
        "entry<avx512_fixed32::run_rows_kernel>"}) {
    EXPECT_THAT(source, HasSubstr(expected_fragment));
  }
  EXPECT_THAT(source, Not(HasSubstr("for (const TileEdge")));
  EXPECT_THAT(generate_source({.state_count = 3}, 0), Not(HasSubstr(" PT[] = ")));
}

TEST(Generate, SelectsLevelOneOrReportsReason) {
  EXPECT_THAT(generate_source({.state_count = 2}),
              ContainsRegex("// rows +avx512 +fixed32 +[1-9]"));
  EXPECT_THAT(generate_source({.state_count = 5, .symbol_count = 0}),
              HasSubstr("as scores come at run time"));
  EXPECT_THAT(generate_source({.state_count = 12}),
              ContainsRegex("as level 1 would take [0-9.]+ times as"));
}

TEST(Generate, OutputIsFormatted) {
  for (const GeneratedFile& file :
       generate_cpp(create_random_model({}), {.naming = {"m", "a::b"}, .isas = {Isa::avx2}})) {
    EXPECT_EQ(format_source(file.text), file.text);
  }
}

TEST(Generate, OutputIsIndependentOfPaths) {
  TemporaryDirectory directory;
  const fs::path copy_path =
      directory.write_file("else where/casino.json", read_file(get_casino_path()));
  ASSERT_EQ(run_vitgen({"generate", get_casino_path(), "-o", directory / "a"}).exit_status, 0);
  ASSERT_EQ(run_vitgen({"generate", copy_path, "-o", directory / "b/c"}).exit_status, 0);
  for (const char* file_name : {"casino.hpp", "casino.cpp"}) {
    EXPECT_EQ(read_file(directory / "a" / file_name), read_file(directory / "b/c" / file_name));
  }
}

TEST(Generate, InvalidOptionsCreateNoFiles) {
  const TemporaryDirectory directory;
  const std::vector<std::tuple<std::string, std::string, int, std::string>> cases{
      {"--name", "../up", 2, "is not a valid name for generated files"},
      {"--namespace", "a::class", 2, "is not a valid namespace"},
      {"--isa", "avx2,mmx", 2, "unknown instruction set 'mmx'"},
      {"--level", "14", 1, "GB of tables"}};
  for (const auto& [option, value, expected_status, expected_message] : cases) {
    const ProcessResult result =
        run_vitgen({"generate", get_casino_path(), "-o", directory / "out", option, value});
    EXPECT_EQ(result.exit_status, expected_status) << result;
    EXPECT_THAT(result.standard_error, HasSubstr(expected_message));
    EXPECT_FALSE(fs::exists(directory / "out"));
  }
}

TEST(Naming, DerivesValidNamespaceFromAnyFileName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a/b/cpg8.json.gz", "cpg8"},
      {"100.chmm", "model_100"},
      {"class.json", "model_class"},
      {"random.json", "model_random"},
      {"名词.json", "model"},
      {"-", "model"},
      {"_my model (2).v1.json", "my_model_2_v1"}};
  for (const auto& [path, expected_name] : cases) {
    EXPECT_EQ(make_output_names(path, "", "").name, expected_name);
    EXPECT_EQ(make_output_names(path, "", "").name_space, expected_name);
  }
  EXPECT_EQ(make_output_names("x.json", "my-model", "").name_space, "my_model");
  EXPECT_EQ(make_output_names("x.json", "", "hmm::random").name_space, "hmm::random");
  for (const char* invalid_namespace : {"a b", "1a", "a::", "::a", "std", "a{}"}) {
    EXPECT_THROW(make_output_names("x.json", "", invalid_namespace), Error) << invalid_namespace;
  }
}

}  // namespace
}  // namespace vitgen::test
