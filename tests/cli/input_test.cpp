#include "tests/cli/workspace.hpp"

namespace vitgen::test {
namespace {

using Input = Workspace;

TEST_F(Input, TableOptionsReachTheReader) {
  EXPECT_EQ(capture_output("vitgen decode m.json - --report bed --columns base --group-by read",
                           "read;base;quality\nr1;A;3,5\nr1;C;1\nr2;C;2\n"),
            "r1\t0\t1\tlabel a\nr1\t1\t2\tlabel_c\nr2\t0\t1\tlabel_c\n");
  expect_failure(R"(printf '>a\nAC' | vitgen decode m.json - --columns 1)", 1, "applies to tables");
  expect_failure("vitgen decode m.json - --integers value", 1, "symbols are not numbers");
}

TEST_F(Input, ScoreColumnsAreMatchedToStateNames) {
  directory_.write_file("s.json", R"({"states": ["dry", "wet"], "start": [0.5, 0.5],
                                      "transitions": [[0.5, 0.5], [0.5, 0.5]]})");
  EXPECT_EQ(capture_output("vitgen decode s.json - --report bed", "wet,dry\n-1,-9\n"),
            "0\t0\t1\twet\n");
}

TEST_F(Input, DropGapsMatchesTheUnalignedSequence) {
  EXPECT_EQ(capture_output("vitgen decode m.json - --drop-gaps", ">a\nA-.C\n"),
            capture_output("vitgen decode m.json -", ">a\nAC\n"));
  const std::string search =
      "vitgen search " + get_source_path("examples/profile/knuckle.hmm").string() + " -";
  EXPECT_EQ(capture_output(search + " --drop-gaps", ">g\nMQRGKIVKCFNCG-.KEGHTARNCRAPRKKG\n"),
            capture_output(search, ">g\nMQRGKIVKCFNCGKEGHTARNCRAPRKKG\n"));
}

TEST_F(Input, TrailingBytesOfGzipCauseAWarning) {
  const ProcessResult outcome =
      run_shell("{ echo AC | gzip; echo junk; } | vitgen decode m.json -");
  EXPECT_EQ(outcome.standard_output, capture_output("vitgen decode m.json -", "AC\n"));
  EXPECT_NE(outcome.standard_error.find("after the end of the gzip data"), std::string::npos);
}

TEST_F(Input, ForeignProfileIsNamed) {
  expect_failure("echo HHsearch 1.5 | vitgen search - m.json", 1,
                 "HH-suite profile; expected HMMER 3");
}

TEST_F(Input, UnknownCommandIsNamed) {
  expect_failure("vitgen trian a b", 2, "unknown command 'trian'");
}

}  // namespace
}  // namespace vitgen::test
