// Compiles every kernel shape with NVRTC and nvcc, and tests the error reported without a GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

#include "generator/backends/cuda/kernel_source.hpp"
#include "generator/emit/cuda_source.hpp"
#include "generator/formats/model_reader.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "tests/cuda/model_cases.hpp"
#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {
namespace {

/// An empty stack frame implies no register spills and no arrays in local memory.
testing::AssertionResult has_no_stack_usage(const std::string& log, std::ptrdiff_t kernel_count) {
  const auto count_matches = [&](const std::regex& pattern) {
    return std::distance(std::sregex_iterator(log.begin(), log.end(), pattern), {});
  };
  // The log also reports the functions of the math library that are not inlined.
  const auto function_count = count_matches(std::regex("bytes stack frame"));
  const auto stackless_count =
      count_matches(std::regex(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"));
  return function_count >= kernel_count && stackless_count == function_count
             ? testing::AssertionSuccess()
             : testing::AssertionFailure() << log;
}

void expect_nvrtc_compiles(const std::string& source) {
  for (const int architecture : {80, 90}) {
    const cuda::CompilationResult compiled = cuda::compile_source(source, architecture);
    EXPECT_TRUE(has_no_stack_usage(compiled.log, 1));
    EXPECT_THAT(compiled.image, testing::StartsWith("\177ELF"));
  }
}

/// Compiles all `decoders` in one nvcc run, which spends most of its time on standard headers.
void expect_nvcc_compiles(const std::vector<std::vector<GeneratedFile>>& decoders,
                          std::ptrdiff_t kernel_count) {
  TemporaryDirectory directory;
  std::string combined_source;
  for (const auto& files : decoders) {
    for (const GeneratedFile& file : files) directory.write_file(file.name, file.text);
    combined_source += "#include \"" + files.back().name + "\"\n";
  }
  const ProcessResult result = run_command(
      {VITGEN_NVCC, "-ccbin", VITGEN_NVCC_HOST_COMPILER, "-std=c++20",
       "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90",
       "--resource-usage", "--Werror=all-warnings", "-I", get_source_path("runtime/include"), "-c",
       directory.write_file("all.cu", combined_source), "-o", directory / "all.o"});
  ASSERT_EQ(result.exit_status, 0) << result;
  EXPECT_TRUE(has_no_stack_usage(result.standard_output + result.standard_error, 2 * kernel_count));
}

struct NamedModel {
  std::string name;
  Model model;
  cuda::KernelLimits limits{};
};

void expect_models_compile(const std::vector<NamedModel>& models) {
  std::vector<std::vector<GeneratedFile>> decoders;
  std::ptrdiff_t kernel_count = 0;
  for (const auto& [name, model, limits] : models) {
    SCOPED_TRACE(name);
    for (const cuda::KernelPlan& plan :
         cuda::plan_kernels(create_weighted_model(model, false), {}, limits)) {
      expect_nvrtc_compiles(cuda::generate_kernel_source(plan));
      ++kernel_count;
    }
    decoders.push_back(cuda::generate_files(model, {.naming = {name, name}}, limits));
  }
  expect_nvcc_compiles(decoders, kernel_count);
}

TEST(CudaCompilers, ReportStackUsage) {
  const cuda::CompilationResult compiled = cuda::compile_source(
      "__global__ void f(int* p) { int a[99]; for (int& x : a) x = *++p; *p = a[*p]; }", 90);
  EXPECT_FALSE(has_no_stack_usage(compiled.log, 1));
}

TEST(CudaCompilers, CompileEveryKernelShape) {
  std::vector<NamedModel> models;
  for (const KernelShape& shape : get_kernel_shapes()) {
    models.push_back({shape.name, shape.create_model(), shape.limits});
  }
  expect_models_compile(models);
}

TEST(CudaCompilers, CompileSumProductKernels) {
  for (const KernelShape& shape : get_kernel_shapes()) {
    SCOPED_TRACE(shape.name);
    const WeightedModel model = create_weighted_model(shape.create_model(), false);
    for (const cuda::KernelPlan& plan : cuda::plan_sum_product_kernels(model, {}, shape.limits))
      EXPECT_TRUE(
          has_no_stack_usage(cuda::compile_source(cuda::generate_kernel_source(plan), 90).log, 1));
  }
}

TEST(CudaCompilers, CompileDenseModelsAtRegisterLimit) {
  expect_models_compile({{"memory_weights", create_random_model({.state_count = 256})},
                         {"register_weights", create_random_model({.state_count = 192})}});
}

TEST(CudaCompilers, CompileSmallestAndLargestPaperModels) {
  VITGEN_REQUIRE_DATA();
  const auto read_data_model = [](const char* name) { return read_model(get_data_path(name)); };
  expect_models_compile({{"smallest", read_data_model("paper/models/100.chmm")},
                         {"largest", read_data_model("paper/models/2405.chmm")}});
}

TEST(CudaCompilers, CompileProfileKernelsWithMaxSlotCount) {
  for (const bool is_gapped : {true, false}) {
    for (const bool is_paired : {true, false})
      expect_nvrtc_compiles(cuda::generate_kernel_source({24, is_gapped, is_paired}));
  }
}

constexpr const char* kHideGpus = "CUDA_VISIBLE_DEVICES=";

TEST(WithoutGpu, EngineReportsOneLineError) {
  for (const auto& [command, model] : {std::pair("decode", "examples/casino/casino.json"),
                                       {"search", "examples/profile/knuckle.hmm"}}) {
    const ProcessResult result =
        run_command({"env", kHideGpus, get_program_path(), command, get_source_path(model), "-",
                     "--engine", "cuda"},
                    command == std::string("decode") ? "316\n" : ">a\nACDE\n");
    EXPECT_EQ(result.exit_status, 1);
    EXPECT_EQ(result.standard_output, "");
    EXPECT_THAT(result.standard_error,
                testing::MatchesRegex("[^\n]*no GPU is available: [^\n]*\n"));
  }
}

TEST(WithoutGpu, BundleBuildsAndReportsMissingGpu) {
  const TemporaryDirectory directory;
  const ProcessResult write_result = run_command(
      {get_source_path("scripts/gpu_bundle.sh"), VITGEN_WRITER, directory / "bundle", "small"});
  ASSERT_EQ(write_result.exit_status, 0) << write_result;
  const ProcessResult result =
      run_command({"env", kHideGpus, directory / "bundle/run",
                   std::string("-DCMAKE_CUDA_COMPILER=") + VITGEN_NVCC,
                   "-DCMAKE_CUDA_ARCHITECTURES=90", "-DCMAKE_BUILD_TYPE=None"});
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_THAT(result.standard_error, testing::HasSubstr("gpu_check: no GPU is available"))
      << result;
}

}  // namespace
}  // namespace vitgen::test
