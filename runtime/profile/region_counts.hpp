#pragma once

#include <cstdint>

namespace vitgen::profile {

/// The `exp`, `reg`, `clu` and `ov` columns of HMMER's table of hits.
struct RegionCounts {
  double expected_domain_count = 0;
  std::uint32_t region_count = 0;
  std::uint32_t clustered_region_count = 0;
  std::uint32_t overlap_count = 0;
};

}  // namespace vitgen::profile
