#include "runtime/support/cpu_quota.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>

namespace vitgen {
namespace {

constexpr int kNoQuota = std::numeric_limits<int>::max();

/// Returns the quota in CPUs of the cgroup at `directory`. Without a limit, the quota file has
/// "max" in v2 and -1 in v1.
double read_directory_quota(const std::string& directory, bool is_version2) {
  long long quota = 0;
  long long period = 0;
  if (is_version2) {
    std::ifstream(directory + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
    if (quota > 0) std::ifstream(directory + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<double>(quota) / static_cast<double>(period)
                                 : kNoQuota;
}

}  // namespace

std::optional<int> read_cpu_quota(const std::string& root_directory) {
  double quota = kNoQuota;
  // Each line is "hierarchy:controllers:path". The controller list of cgroup v2 is empty.
  std::ifstream file(root_directory + "/proc/self/cgroup");
  for (std::string hierarchy, controllers, path; std::getline(file, hierarchy, ':') &&
                                                 std::getline(file, controllers, ':') &&
                                                 std::getline(file, path);) {
    const bool is_version2 = controllers.empty();
    if (!is_version2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount_point = root_directory + "/sys/fs/cgroup" + (is_version2 ? "" : "/cpu");
    // A container may see its own cgroup at the mount point, although `path` is the host's path.
    while (true) {
      quota = std::min(quota, read_directory_quota(mount_point + path, is_version2));
      const std::size_t separator = path.rfind('/');
      if (separator == std::string::npos) break;
      path.resize(separator);
    }
  }
  return quota < kNoQuota ? std::optional(static_cast<int>(std::ceil(quota))) : std::nullopt;
}

}  // namespace vitgen
