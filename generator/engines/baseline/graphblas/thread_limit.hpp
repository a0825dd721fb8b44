#pragma once

#include "generator/engines/baseline/graphblas/library.hpp"

namespace vitgen::graphblas {

/// Limits the threads of individual operations, without changing the process-wide setting.
/// GraphBLAS 7 takes the limit from a descriptor, and later versions from a thread's context.
class ThreadLimit {
 public:
  /// If `thread_count` is 0, GraphBLAS chooses the number of threads.
  explicit ThreadLimit(int thread_count) {
#if GxB_IMPLEMENTATION_MAJOR >= 8
    check_status(grb_->GxB_Context_new(&context_));
    if (thread_count > 0) grb_->GxB_Context_set_INT32(context_, GxB_CONTEXT_NTHREADS, thread_count);
#else
    check_status(grb_->GrB_Descriptor_new(&descriptor_));
    grb_->GxB_Desc_set(descriptor_, GxB_DESCRIPTOR_NTHREADS, thread_count);
#endif
  }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() {
#if GxB_IMPLEMENTATION_MAJOR >= 8
    grb_->GxB_Context_free(&context_);
#else
    grb_->GrB_Descriptor_free(&descriptor_);
#endif
  }

  /// Calls `operation(arguments..., descriptor)` under the limit, and checks its status.
  void run_operation(auto& operation, auto... arguments) const {
#if GxB_IMPLEMENTATION_MAJOR >= 8
    check_status(grb_->GxB_Context_engage(context_));
    const GrB_Info status = operation(arguments..., nullptr);
    grb_->GxB_Context_disengage(context_);
    check_status(status);
#else
    check_status(operation(arguments..., descriptor_));
#endif
  }

 private:
  const Library* grb_ = &get_library();
#if GxB_IMPLEMENTATION_MAJOR >= 8
  GxB_Context context_ = nullptr;
#else
  GrB_Descriptor descriptor_ = nullptr;
#endif
};

}  // namespace vitgen::graphblas
