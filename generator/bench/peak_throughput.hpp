#pragma once

#include <string_view>

#include "vitgen/isa.hpp"

namespace vitgen::bench {

/// One core's peak throughput for the recurrence's only operation, an add followed by a min. A
/// dense model needs one such pair per edge per step.
struct PeakThroughput {
  Isa isa = Isa::sse2;
  /// "float32" or "int32", whichever is faster.
  std::string_view arithmetic;
  double pairs_per_second = 0;
};

/// Measures the peak throughput in tens of milliseconds. Precondition: the CPU supports `isa`.
PeakThroughput measure_peak_throughput(Isa isa);

}  // namespace vitgen::bench
