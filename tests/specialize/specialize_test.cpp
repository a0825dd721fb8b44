#include "generator/specialize/specialize.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "generator/specialize/source.hpp"
#include "tests/specialize/sample.hpp"

namespace vitgen::test::sample {
namespace {

std::string create_entry_source(const std::string& body, const std::string& helpers = "") {
  return helpers + "\nvoid run_kernel(const SamplePlan& plan, const SampleJob& job) {\n" + body +
         "}";
}

std::string extract_body(const ResidualCode& residual) {
  std::string text = residual.function.substr(residual.function.find('\n') + 1);
  std::ranges::replace(text, '\n', ' ');
  return text.substr(0, text.size() - std::min<std::size_t>(text.size(), 3));
}

/// Specialises an entry function with the statements `body`; returns its residual body on one line.
std::string specialize_body(const std::string& body, const std::string& helpers = "",
                            std::size_t unroll_budget = 100) {
  Embedding embedding{.scope = "t", .named_fields = {}};
  return extract_body(specialize_template(
      create_sample_request(create_entry_source(body, helpers), unroll_budget), embedding));
}

std::string get_error_message(const std::string& body, const std::string& helpers = "") {
  try {
    return "accepted: " + specialize_body(body, helpers);
  } catch (const std::logic_error& error) {
    return error.what();
  }
}

TEST(Specialize, StaticReadsBecomeLiteralsOfTheirType) {
  EXPECT_EQ(
      specialize_body("job.out[plan.node_count] = job.in[0] - plan.small_integer + plan.pair[0];"),
      "job.out[3] = job.in[0] - (-2) + (-2147483647 - 1);");
  EXPECT_EQ(specialize_body("job.reals[job.index + plan.node_count * 2] = plan.reals[1];"),
            "job.reals[job.index + 6U] = __builtin_huge_val();");
  EXPECT_EQ(specialize_body("*job.reals = plan.real;"), "*job.reals = 0.3333333333333333;");
}

TEST(Specialize, StaticBranchesFold) {
  EXPECT_EQ(
      specialize_body("if (plan.flag && job.index > 1) *job.out = 1; else if (!plan.flag) return;"),
      "if (job.index > 1) { *job.out = 1; } else { }");
  EXPECT_EQ(specialize_body("*job.out = plan.node_count > kWidth ? plan.empty_table[9] : *job.in;"),
            "*job.out = *job.in;");
  EXPECT_EQ(specialize_body("*job.out = is_static(plan.node_count) + 2 * is_static(job.index);"),
            "*job.out = 1;");
  EXPECT_EQ(specialize_body("if (job.index < plan.empty_table.size) *job.out = 1;"), "");
}

TEST(Specialize, UnrollsInnerLoopsFirst) {
  const std::string loop_nest =
      "for (const Node& node : plan.nodes) for (Index i = 0; i < 2; ++i) job.out[node.id] += i;";
  EXPECT_EQ(specialize_body(loop_nest, "", 6),
            "job.out[0] += 0U; job.out[0] += 1U; job.out[1] += 0U; job.out[1] += 1U; "
            "job.out[2] += 0U; job.out[2] += 1U;");
  EXPECT_EQ(specialize_body(loop_nest, "", 5),
            "for (const Node &node : Table<Node>{t::nodes, 3}) { "
            "job.out[node.id] += 0U; job.out[node.id] += 1U; }");
}

TEST(Specialize, PrefersUnrollingTableLoopOverLongCountedLoop) {
  EXPECT_EQ(
      specialize_body("for (const int x : plan.pair) for (int i = 0; i < 30; ++i) job.out[i] /= x;",
                      "", 50),
      "for (int i = 0; i < 30; ++i) { job.out[i] /= (-2147483647 - 1); } "
      "for (int i = 0; i < 30; ++i) { job.out[i] /= 8; }");
}

TEST(Specialize, KeepsIneligibleCountedLoops) {
  EXPECT_EQ(specialize_body("for (Index i = plan.node_count; i < 99; ++i) job.out[i] = 0;"),
            "for (Index i = 3U; i < 99; ++i) { job.out[i] = 0; }");
  EXPECT_EQ(specialize_body("for (Index i = 0; i < kWidth; ++i) job.out[i] = 0;"),
            "for (Index i = 0; i < kWidth; ++i) { job.out[i] = 0; }");
  EXPECT_EQ(specialize_body("for (Index i = 0; i < 2; ++i) job.out[i++] = 0;"),
            "for (Index i = 0; i < 2; ++i) { job.out[i++] = 0; }");
  EXPECT_EQ(specialize_body(
                "#pragma unroll 2\nfor (Index i = 0; i < plan.node_count; ++i) job.out[i] = 0;"),
            "#pragma GCC unroll 2 for (Index i = 0; i < 3U; ++i) { job.out[i] = 0; }");
}

TEST(Specialize, HelpersAreInlinedWithoutCapturingNames) {
  EXPECT_EQ(
      specialize_body("int x = *job.in; store_value(job.out, x + 1, plan.node_count);",
                      "void store_value(int* out, int y, Index i) { int x = y; out[i] = x; }"),
      "int x = *job.in; { int *out = job.out; int y = x + 1; int x_2 = y; out[3] = x_2; }");
  EXPECT_EQ(specialize_body("*job.out = halve_value(job.index - 1) * 3;",
                            "Count halve_value(Count x) { return x / 2; }"),
            "*job.out = ((static_cast<Count>(job.index - 1)) / 2) * 3;");
}

TEST(Specialize, UnusedVariablesAreRemovedOrMarkedMaybeUnused) {
  EXPECT_EQ(specialize_body("const int a = *job.in; const int b = a; int c = 0; c = *job.in;"
                            "for (const int x : plan.empty_table) *job.out += b + c + x;"),
            "[[maybe_unused]] int c = 0; c = *job.in;");
}

TEST(Specialize, SmallStaticScratchBecomesLocalArray) {
  EXPECT_EQ(
      specialize_body(
          "int* const row = allocate_scratch<int>(job.out, plan.node_count); *job.out = row[1];"),
      "int row[3]; *job.out = row[1];");
  EXPECT_EQ(specialize_body(
                "int* const row = allocate_scratch<int>(job.out, job.index); *job.out = row[1];"),
            "int *const row = job.out; *job.out = row[1];");
}

TEST(Specialize, TablesAreNamedAfterTheirFieldsAndShared) {
  const std::string text =
      create_entry_source("*job.out = plan.PT[1] + plan.nodes[job.index].view[0];");
  Embedding embedding{.scope = "first"};
  EXPECT_EQ(extract_body(specialize_template(create_sample_request(text), embedding)),
            "*job.out = first::PT[1] + first::nodes[job.index].view[0];");
  const std::string constants = define_constants(embedding.constants);
  EXPECT_EQ(constants,
            "namespace first {\n"
            "alignas(64) constexpr int PT[] = {10, 11, 12, 13, 14, 15};\n"
            "alignas(64) constexpr Edge edges[] = {{0, 5}, {1, -7}, {1, 9}};\n"
            "alignas(64) constexpr Node nodes[] = {\n"
            "    {0, {first::edges, 2}, {first::PT, 2}}, {1, {first::edges + 2, 1}, {first::PT + "
            "2, 4}},\n"
            "    {2, {nullptr, 0}, {nullptr, 0}},\n"
            "};\n"
            "}  // namespace first\n\n");
  embedding.scope = "second";
  std::ignore = specialize_template(create_sample_request(text), embedding);
  EXPECT_EQ(define_constants(embedding.constants), constants);
}

TEST(Specialize, RejectsUnsupportedCodeWithSourceLocation) {
  const std::string early_exit_message =
      "cannot jump out of an unrolled loop or an inlined helper; use `if`";
  EXPECT_EQ(get_error_message("for (const int x : plan.PT)\n if (*job.in == x) break;"),
            "sample.hpp:4: " + early_exit_message);
  EXPECT_EQ(get_error_message("f(job.index);", "void f(Index x) { if (x > 0) return; }"),
            "sample.hpp:1: " + early_exit_message);
  EXPECT_EQ(get_error_message("switch (job.index) {}"),
            "sample.hpp:3: SwitchStmt is outside the template subset");
  EXPECT_EQ(get_error_message("*job.out = plan.PT[6];"),
            "sample.hpp:3: index 6 is out of range for plan.PT.data");
  EXPECT_EQ(get_error_message("f(1);", "void f(int x) { f(x); }"),
            "sample.hpp:1: recursion exceeds the depth limit");
  EXPECT_EQ(get_error_message("*job.out = (&plan.node_count)[job.index];"),
            "sample.hpp:3: cannot take the address of a static value that is not a table element");
  EXPECT_EQ(get_error_message("missing();"),
            "sample.hpp:3: use of undeclared identifier 'missing'\n");
}

TEST(Source, StringLiteralEscapesSpecialBytes) {
  using namespace std::string_view_literals;
  EXPECT_EQ(format_string_literal("a\"b\\*/?\?/\n\0001é"sv), R"("a\"b\\*/\?\?/\012\0001\303\251")");
}

}  // namespace
}  // namespace vitgen::test::sample
