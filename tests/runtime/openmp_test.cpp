// The OMP_* environment variables and the cgroup CPU quota.
#include "runtime/support/openmp.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <barrier>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/support/cpu_quota.hpp"
#include "runtime/support/parallel.hpp"
#include "tests/support/files.hpp"

namespace vitgen::test {
namespace {

using Variables = std::map<std::string, std::string>;

/// OpenMP reads its variables when it is loaded, so `predicate` runs in a new process.
void expect_true_in_subprocess(const Variables& variables, const std::function<bool()>& predicate) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  EXPECT_EXIT(std::_Exit(predicate() ? 0 : 1), testing::ExitedWithCode(0), "");
  for (const auto& [name, value] : variables) ::unsetenv(name.c_str());
}

std::set<int> get_allowed_cpus() {
  cpu_set_t mask;
  ::sched_getaffinity(0, sizeof mask, &mask);
  std::set<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.insert(cpu);
  }
  return cpus;
}

/// Returns the affinity of each of `thread_count` concurrent tasks. The calling thread's is first.
std::vector<std::set<int>> get_task_affinities(int thread_count) {
  std::vector<std::set<int>> affinities(thread_count);
  std::barrier barrier(thread_count);
  parallel_for(thread_count, {.threads = thread_count}, [&](std::size_t index) {
    affinities[index] = get_allowed_cpus();
    barrier.arrive_and_wait();
  });
  return affinities;
}

class OpenmpBinding : public testing::TestWithParam<Variables> {
 protected:
  void SetUp() override {
    // In the subprocess, OpenMP has already bound this thread.
    if (!is_thread_binding_enabled() && get_allowed_cpus().size() < 2)
      GTEST_SKIP() << "requires 2 CPUs";
  }
};

TEST_P(OpenmpBinding, WorkerIsNotOnThePlaceOfTheCallingThread) {
  expect_true_in_subprocess(GetParam(), [] {
    const auto affinities = get_task_affinities(2);
    return affinities[0].size() == 1 && affinities[1].size() == 1 && affinities[0] != affinities[1];
  });
}

TEST_P(OpenmpBinding, LargerTeamIsDistributedEvenly) {
  expect_true_in_subprocess(GetParam(), [] {
    unbind_calling_thread();
    const auto cpu_count = static_cast<int>(get_allowed_cpus().size());
    get_task_affinities(2);
    const auto affinities = get_task_affinities(2 * cpu_count);
    std::map<std::set<int>, int> worker_counts;
    for (std::size_t i = 1; i < affinities.size(); ++i) ++worker_counts[affinities[i]];
    return cpu_count > 1 && std::ssize(worker_counts) == cpu_count &&
           worker_counts.begin()->second == 1 && affinities[0] == get_allowed_cpus();
  });
}

INSTANTIATE_TEST_SUITE_P(Policies, OpenmpBinding,
                         testing::Values(Variables{{"OMP_PLACES", "threads"}},
                                         Variables{{"OMP_PLACES", "threads"},
                                                   {"OMP_PROC_BIND", "spread"}}));

TEST(Openmp, NumThreadsSetsOnlyTheDefault) {
  expect_true_in_subprocess({{"OMP_NUM_THREADS", "37"}}, [] {
    return get_thread_count({}) == 37 && get_thread_count({.threads = 40}) == 40;
  });
}

TEST(Openmp, ThreadLimitAppliesToDefaultAndExplicitCounts) {
  expect_true_in_subprocess({{"OMP_NUM_THREADS", "37"}, {"OMP_THREAD_LIMIT", "3"}}, [] {
    return get_thread_count({}) == 3 && get_thread_count({.threads = 40}) == 3;
  });
}

TEST(Openmp, DefaultIsOneInsideTheCallersRegionButNotInsideParallelFor) {
  expect_true_in_subprocess({{"OMP_NUM_THREADS", "5"}}, [] {
    std::vector<int> region_counts(2);
    run_parallel_region(2, [&](int index) { region_counts[index] = get_thread_count({}); });
    std::vector<int> loop_counts(3);
    std::barrier barrier(3);
    parallel_for(3, {}, [&](std::size_t index) {
      loop_counts[index] = get_thread_count({});
      barrier.arrive_and_wait();
    });
    return region_counts == std::vector{1, 1} && loop_counts == std::vector{5, 5, 5};
  });
}

TEST(Openmp, LoopsCompleteWithPassiveWaitPolicyAndDynamicTeams) {
  expect_true_in_subprocess({{"OMP_WAIT_POLICY", "PASSIVE"}, {"OMP_DYNAMIC", "true"}}, [] {
    std::vector<int> run_counts(100);
    for (int repetition = 0; repetition < 50; ++repetition)
      parallel_for(100, {.threads = 64}, [&](std::size_t index) { ++run_counts[index]; });
    return is_wait_policy_passive() && run_counts == std::vector(100, 50);
  });
}

/// `files` are relative to /sys/fs/cgroup.
std::optional<int> read_mock_quota(const std::string& cgroups, const Variables& files) {
  TemporaryDirectory root;
  root.write_file("proc/self/cgroup", cgroups);
  for (const auto& [path, content] : files) root.write_file("sys/fs/cgroup/" + path, content);
  return read_cpu_quota(root.get_path());
}

TEST(CpuQuota, Version2) {
  EXPECT_EQ(read_mock_quota("0::/\n", {{"cpu.max", "200000 100000\n"}}), 2);
  EXPECT_EQ(read_mock_quota("0::/\n", {{"cpu.max", "250000 100000\n"}}), 3);
  EXPECT_EQ(read_mock_quota("0::/\n", {{"cpu.max", "1000 100000\n"}}), 1);
  EXPECT_EQ(read_mock_quota("0::/\n", {{"cpu.max", "max 100000\n"}}), std::nullopt);
}

TEST(CpuQuota, LowestAncestorQuotaApplies) {
  EXPECT_EQ(read_mock_quota("0::/a/b:c/d\n", {{"a/cpu.max", "800000 100000\n"},
                                              {"a/b:c/cpu.max", "300000 100000\n"},
                                              {"a/b:c/d/cpu.max", "max 100000\n"}}),
            3);
}

TEST(CpuQuota, Version1) {
  const std::string cgroups = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n";
  const auto read_quota = [&](const std::string& directory, const std::string& quota) {
    return read_mock_quota(cgroups, {{directory + "/cpu.cfs_quota_us", quota},
                                     {directory + "/cpu.cfs_period_us", "50000\n"}});
  };
  EXPECT_EQ(read_quota("cpu/docker/1f", "200000\n"), 4);
  EXPECT_EQ(read_quota("cpu", "200000\n"), 4);
  EXPECT_EQ(read_quota("cpu/other", "200000\n"), std::nullopt);
  EXPECT_EQ(read_quota("cpu/docker/1f", "-1\n"), std::nullopt);
}

TEST(CpuQuota, IsAbsentWithoutCgroupFiles) {
  EXPECT_EQ(read_mock_quota("0::/\n", {}), std::nullopt);
  EXPECT_EQ(read_cpu_quota(TemporaryDirectory().get_path()), std::nullopt);
}

}  // namespace
}  // namespace vitgen::test
