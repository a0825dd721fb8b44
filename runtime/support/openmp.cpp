#include "runtime/support/openmp.hpp"

#include <sched.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "runtime/support/cpu_quota.hpp"

// Declared here because clang-tidy does not find GCC's omp.h.
extern "C" {
int omp_get_active_level();
int omp_get_max_active_levels();
int omp_get_max_threads();
int omp_get_num_places();
int omp_get_place_num_procs(int place);
void omp_get_place_proc_ids(int place, int* ids);
int omp_get_proc_bind();
int omp_get_thread_limit();
int omp_get_thread_num();
}

namespace vitgen {
namespace {

/// Returns an empty string if the variable is not set.
const char* get_environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

int get_default_thread_count() {
  static const std::optional<int> cpu_quota =
      *get_environment_variable("OMP_NUM_THREADS") != '\0' ? std::nullopt : read_cpu_quota();
  if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  const int thread_count = std::min(omp_get_max_threads(), get_thread_limit());
  return std::min(thread_count, cpu_quota.value_or(thread_count));
}

int get_thread_limit() { return omp_get_thread_limit(); }

bool is_thread_binding_enabled() { return omp_get_proc_bind() != 0; }

bool is_wait_policy_passive() {
  return ::strcasecmp(get_environment_variable("OMP_WAIT_POLICY"), "passive") == 0;
}

void run_parallel_region(int thread_count, const std::function<void(int)>& function) {
#pragma omp parallel num_threads(thread_count)
  function(omp_get_thread_num());
}

void unbind_calling_thread() {
  if (!is_thread_binding_enabled()) return;
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> place_cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, place_cpus.data());
    for (const int cpu : place_cpus) CPU_SET(cpu, &cpus);
  }
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

}  // namespace vitgen
