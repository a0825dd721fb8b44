#include "generator/specialize/compile.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <utility>

#include "tests/specialize/sample.hpp"

namespace vitgen::test::sample {
namespace {

#include "tests/specialize/sample_kernel.hpp"

using Results = std::pair<std::array<int, 9>, std::array<double, 5>>;

Results compute_results(KernelFunction kernel, Index index) {
  const std::array<int, 2> input{3, -4};
  std::array<int, 32> output{};
  Results results;
  const SampleJob job{input.data(), output.data(), results.second.data(), index};
  kernel(&kPlan, &job);
  std::copy_n(output.begin(), results.first.size(), results.first.begin());
  return results;
}

void run_unspecialized(const void* plan, const void* job) {
  run_kernel(*static_cast<const SamplePlan*>(plan), *static_cast<const SampleJob*>(job));
}

/// Returns a fingerprint that no earlier test run has stored in the cache.
Fingerprint create_unique_fingerprint() {
  return Fingerprint().add_value(TemporaryDirectory().get_path().string());
}

const std::string& get_kernel_source() {
  static const std::string text = read_file(get_source_path("tests/specialize/sample_kernel.hpp"));
  return text;
}

TEST(Compile, MatchesUnspecializedTemplateAtEveryUnrollBudget) {
  for (const std::size_t budget : {0, 3, 12, 1000}) {
    const CompiledKernel kernel = compile_template(
        create_sample_request(get_kernel_source(), budget), create_unique_fingerprint());
    for (const Index index : {0, 1}) {
      EXPECT_EQ(compute_results(kernel.function, index), compute_results(run_unspecialized, index))
          << "budget " << budget;
    }
  }
}

TEST(Compile, SecondCompilationHitsCache) {
  SpecializationRequest request = create_sample_request(get_kernel_source());
  const Fingerprint plan_fingerprint = create_unique_fingerprint();
  EXPECT_FALSE(is_kernel_cached(request, plan_fingerprint));
  EXPECT_GT(compile_template(request, plan_fingerprint).compile_seconds, 0);
  EXPECT_TRUE(is_kernel_cached(request, plan_fingerprint));
  const CompiledKernel cached_kernel = compile_template(request, plan_fingerprint);
  EXPECT_EQ(cached_kernel.compile_seconds, 0);
  EXPECT_EQ(compute_results(cached_kernel.function, 1), compute_results(run_unspecialized, 1));

  request.macros.push_back({"ANOTHER", "1"});
  EXPECT_FALSE(is_kernel_cached(request, plan_fingerprint));
  EXPECT_FALSE(
      is_kernel_cached(create_sample_request(get_kernel_source() + " "), plan_fingerprint));
  EXPECT_FALSE(is_kernel_cached(create_sample_request(get_kernel_source(), 99), plan_fingerprint));
}

TEST(Compile, LargeCopiesDoNotCallLibc) {
  const CompiledKernel kernel = compile_template(create_sample_request(R"(
    struct Block { int values[500]; };
    void run_kernel(const SamplePlan&, const SampleJob& job) {
      Block first{};
      first.values[job.index] = 7;
      Block second = first;
      second.values[job.index + 1] = 2;
      job.out[0] = second.values[job.in[0] - 2] + second.values[job.in[0]] + first.values[job.index];
    })"),
                                                 create_unique_fingerprint());
  EXPECT_EQ(compute_results(kernel.function, 1).first[0], 14);
}

TEST(Compile, RejectsExternalSymbolsAndWritableGlobals) {
  for (const char* text :
       {"void other(); void run_kernel(const SamplePlan&, const SampleJob&) { other(); }",
        "int calls; void run_kernel(const SamplePlan&, const SampleJob&) { ++calls; }"}) {
    EXPECT_THROW(compile_template(create_sample_request(text), create_unique_fingerprint()),
                 std::logic_error)
        << text;
  }
}

}  // namespace
}  // namespace vitgen::test::sample
