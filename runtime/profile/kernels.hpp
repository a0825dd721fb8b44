#pragma once

#include <algorithm>

#include "runtime/profile/kernel_tables.hpp"
#include "runtime/support/parallel.hpp"
#include "vitgen/profile_backend.hpp"

namespace vitgen::profile {

/// Returns the precompiled, unspecialised kernel for `key`.
KernelFunction get_generic_kernel(const KernelKey& key);

/// A table set of kernel_tables.hpp with its kernel: the back end's, or else the generic one.
template <class Tables>
class LoadedKernel {
 public:
  template <class Weights>
  LoadedKernel(const Weights& weights, const KernelKey& key, const Backend& backend)
      : tables_(weights, key),
        function_(backend.find_kernel ? backend.find_kernel(key, &tables_.plan) : nullptr) {
    if (function_ == nullptr) function_ = get_generic_kernel(key);
  }

  [[nodiscard]] const Tables& get_tables() const { return tables_; }

  template <class Job>
  void run_job(const Job& job) const {
    function_(&tables_.plan, &job);
  }

 private:
  Tables tables_;
  KernelFunction function_;
};

/// Runs `job` from position 0 in blocks of a few milliseconds, between which it can be cancelled.
template <class Score>
void run_stripes_job(const LoadedKernel<StripesTables<Score>>& kernel, StripesJob<Score> job,
                     const Options& options) {
  const Count length = job.end_position;
  const auto block_length = static_cast<Count>((1U << 22) / (kernel.get_tables().stripe_count + 4));
  for (job.first_position = 0; job.first_position < length; job.first_position += block_length) {
    if (job.first_position > 0) check_cancellation(options);
    job.end_position = std::min(length, job.first_position + block_length);
    kernel.run_job(job);
  }
}

}  // namespace vitgen::profile
