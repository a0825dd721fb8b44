#include "tests/cli/workspace.hpp"

namespace vitgen::test {
namespace {

using Output = Workspace;
using Names = std::set<std::string>;

TEST_F(Output, FailurePreservesExistingFile) {
  directory_.write_file("out", "old");
  expect_failure("echo '?' | vitgen decode m.json - -o out", 1, "unknown symbol");
  expect_failure("vitgen decode m.json out -o ./out", 1, "would replace an input");
  EXPECT_EQ(read_file(directory_ / "out"), "old");
  EXPECT_EQ(list_files(), (Names{"m.json", "out"}));
}

TEST_F(Output, LargeFileIsReplacedCompletely) {
  EXPECT_EQ(capture_output(R"(vitgen sample m.json --length 5000000 --seed 1 -o out
    vitgen sample m.json --length 4500000 --seed 2 -o out
    vitgen sample m.json --length 4500000 --seed 2 | cmp - out && echo same)"),
            "same\n");
}

TEST_F(Output, FullDiskIsAnErrorAndLeavesNoFile) {
  expect_failure("ulimit -f 8; vitgen sample m.json --length 100000 -o out", 1,
                 "out: cannot write");
  expect_failure("vitgen sample m.json >/dev/full", 1, "No space left");
  expect_failure("vitgen sample m.json -o absent/out", 1, "absent/out: cannot create");
  EXPECT_EQ(list_files(), Names{"m.json"});
}

TEST_F(Output, TerminationSignalLeavesNoFile) {
  EXPECT_EQ(capture_output(R"(for signal in TERM KILL; do
      vitgen sample m.json --length 100000000000 -o out &
      until find -L /proc/$!/fd -type f -size +100k 2>/dev/null | grep -q .; do sleep 0.01; done
      kill -$signal $!; wait $!; echo $?
    done)"),
            "143\n137\n");
  EXPECT_EQ(list_files(), Names{"m.json"});
}

TEST_F(Output, GzipExtensionIsRejected) {
  expect_failure("vitgen sample m.json -o s.fa.GZ", 2, "pipe it through gzip");
  EXPECT_EQ(list_files(), Names{"m.json"});
}

TEST_F(Output, ClosedStandardDescriptorsAreNotReused) {
  EXPECT_EQ(capture_output("vitgen decode m.json - --report bed -o out 2>&-; cat out", "G\nA\n"),
            "1\t0\t1\tlabel a\n");
  expect_failure("vitgen decode m.json - <&-", 1, "standard input: cannot read");
  expect_failure("vitgen sample m.json >&-", 1, "standard output: cannot write");
}

TEST_F(Output, FullTemporaryDirectoryIsAnError) {
  expect_failure(R"(yes AC | head -c 3000000 | tr -d '\n' >in
    ulimit -f 64; TMPDIR=. vitgen decode m.json in --report bed --memory 1M | cat)",
                 1, "temporary file in .");
  EXPECT_EQ(list_files(), (Names{"in", "m.json"}));
}

TEST_F(Output, ClosedPipeTerminatesSilently) {
  const ProcessResult outcome =
      run_shell("trap '' PIPE; vitgen sample m.json --length 100000000000 | head -c 1");
  EXPECT_EQ(outcome.exit_status, 141);
  EXPECT_EQ(outcome.standard_error, "");
}

TEST_F(Output, PreservesSymlinksPermissionsAndDevices) {
  EXPECT_EQ(capture_output(
                "echo old >real; chmod 600 real; ln -s real link; "
                "vitgen sample m.json --length 0 -o link; stat -c '%a %s' real; readlink link"),
            "600 1\nreal\n");
  EXPECT_EQ(capture_output(
                "echo first >log; vitgen sample m.json --length 0 -o /dev/stdout >>log; cat log"),
            "first\n\n");
}

}  // namespace
}  // namespace vitgen::test
