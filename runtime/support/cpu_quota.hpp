#pragma once

#include <optional>
#include <string>

namespace vitgen {

/// Returns the lowest CPU quota of this process's cgroup (v1 or v2) and its ancestors, rounded up
/// to whole CPUs, or nullopt if there is none. `root_directory` is prepended to /proc and /sys.
std::optional<int> read_cpu_quota(const std::string& root_directory = "");

}  // namespace vitgen
