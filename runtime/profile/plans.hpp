#pragma once

namespace vitgen::profile {
// clang-format off
#include "templates/common/table.hpp"
#include "templates/profile/plans.hpp"
// clang-format on
}  // namespace vitgen::profile
