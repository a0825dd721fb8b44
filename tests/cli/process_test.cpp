// Process-level tests: memory use, terminal output, and the cache shared between processes.
#include "tests/cli/workspace.hpp"

namespace vitgen::test {
namespace {

class Process : public Workspace {
 protected:
  /// Decodes the output of `input_command` with --memory 16M and a data segment limit of 24,000 KB,
  /// which allows for the program's own data. Returns the last output line.
  [[nodiscard]] std::string decode_with_memory_limit(const std::string& input_command,
                                                     const std::string& arguments) const {
    return capture_output("(set +o pipefail; " + input_command +
                          ") | (ulimit -d 24000 -s 1024; "
                          "vitgen decode --engine generic --threads 2 --memory 16M " +
                          arguments + " -) | tail -n 1");
  }
};

TEST_F(Process, MemoryDoesNotGrowWithTheLengthOrNumberOfSequences) {
  const std::string record = "echo '>chr'; yes " + std::string(99, 'A') + " | head -n 400000";
  EXPECT_EQ(decode_with_memory_limit(record, "m.json --report bed"), "chr\t0\t39600000\tlabel a\n");
  // The two survivor paths never merge, so no step can be committed before the last.
  directory_.write_file("disconnected.json", R"({"alphabet": ["A", "C"], "start": [0.5, 0.5],
    "transitions": [[1, 0], [0, 1]], "emissions": [[1, 0], [0.5, 0.5]]})");
  EXPECT_EQ(decode_with_memory_limit(record + "; echo C", "disconnected.json --report bed"),
            "chr\t0\t39600001\t1\n");
  EXPECT_EQ(decode_with_memory_limit("yes AC | head -n 1000000", "m.json --report costs"),
            "999999\tinf\t4\n");
}

TEST_F(Process, PosteriorsOfALongSequenceStayWithinTheMemoryLimit) {
  const std::string record = "echo '>chr'; yes " + std::string(99, 'A') + " | head -n 300000";
  EXPECT_EQ(decode_with_memory_limit(record, "m.json --report bedgraph --label 'label a'"),
            "chr\t0\t29700000\t1\n");
}

TEST_F(Process, FalseHeaderCountIsRejectedBeforeAllocation) {
  for (const std::string filter_command : {"cat", "gzip"}) {
    const auto make_limited_command = [&](const std::string& bytes, const std::string& arguments) {
      return "printf '" + bytes + "' | " + filter_command +
             " >in; ulimit -d 24000; vitgen decode " + arguments;
    };
    expect_failure(make_limited_command("1999999 1 0 1 1999999 1", "in -"), 1, "truncated");
    expect_failure(make_limited_command("1 1 0 1 1 1 199999999 0 0 1", "in -"), 1, "truncated");
    expect_failure(make_limited_command(R"(\0\0\0\3\0\20\0\0\0\20\0\0\3)", "in -"), 1, "truncated");
    expect_failure(make_limited_command("1 0 99999999999 1", "m.json in --format ess --memory 16M"),
                   1, "99999999999");
  }
}

TEST_F(Process, ProgressBarAppearsOnlyOnTerminalAndIsCleared) {
  // The progress bar appears after one second, so the input is delayed by longer than that.
  directory_.write_file("job", R"({ yes AC | head -n 200000; sleep 1.1; } |
    vitgen decode m.json - -o /dev/null --engine generic "$@")");
  const std::string terminal_output = capture_output(R"(sh job 2>plain &
    script -qec 'sh job --quiet' /dev/null >quiet & script -qec 'sh job' /dev/null; wait)");
  EXPECT_NE(terminal_output.find(" symbols in "), std::string::npos) << terminal_output;
  EXPECT_TRUE(terminal_output.ends_with("\r\033[K")) << terminal_output;
  EXPECT_EQ(read_file(directory_ / "plain") + read_file(directory_ / "quiet"), "");
}

TEST_F(Process, OpenmpBindingDoesNotPinTheMainThread) {
  // Opening the FIFO blocks until the program has opened it too.
  const std::string script = R"(mkfifo $$; vitgen decode m.json $$ --threads 1 >/dev/null &
    exec 3>$$; grep Cpus_allowed_list /proc/$!/task/*/status -h; echo AC >&3; exec 3>&-; wait $!)";
  const std::string expected = capture_output("grep Cpus_allowed_list /proc/self/status");
  EXPECT_EQ(capture_output("export OMP_PROC_BIND=true; " + script), expected);
  EXPECT_EQ(capture_output("export OMP_PLACES=cores; " + script), expected);
}

TEST_F(Process, CacheStateDoesNotChangeOutput) {
  const std::string output = capture_output(R"(export VITGEN_CACHE=cache
    vitgen sample m.json --count 3 -o in
    decode() { vitgen decode m.json in --report path --engine "$1"; }
    decode generic >expected
    for i in {1..8}; do decode generated >$i & done; wait
    for i in {1..8}; do cmp expected $i; done
    stat -c %a cache cache/*
    truncate -s 100 cache/*; decode generated | cmp expected
    find cache -size 100c
    VITGEN_CACHE=in/below decode generated | cmp expected)");
  EXPECT_EQ(output, "700\n600\n");
}

TEST_F(Process, LargeModelIsCachedOnSecondUseAndInvalidatedOnChange) {
  const auto pad_text = [](std::string text) { return text.append(100'000, ' '); };
  std::string text(kIdentityModelJson);
  directory_.write_file("a.json",
                        pad_text(text.replace(text.find("[0.5, 0.5]"), 10, "[0.5, 0.9]")));
  directory_.write_file("b.json",
                        pad_text(text.replace(text.find("[0.5, 0.9]"), 10, "[0.5, 0.8]")));
  const std::string output = capture_output(R"(export VITGEN_CACHE=cache; set -e
    echo CATTAC >in
    decode() { vitgen decode big.json in --report path "$@" 2>&1; }
    for model in a b; do
      cp $model.json big.json; touch -d 2020-01-01 big.json
      decode --engine generic >$model.expected
      for run in 1 2 3; do decode | cmp $model.expected; ls cache | wc -l; done
    done
    grep -c 'sum to 1.3' b.expected
    truncate -s -1 cache/*; decode | cmp b.expected)");
  // The first run caches a usage marker. The second adds the model, the kernel selection, two plan
  // candidates and a plan.
  EXPECT_EQ(output, "1\n6\n6\n7\n12\n12\n1\n");
}

}  // namespace
}  // namespace vitgen::test
