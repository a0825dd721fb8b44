#pragma once

#include <cstddef>

namespace vitgen {

constexpr std::size_t ceil_divide(std::size_t a, std::size_t b) { return (a + b - 1) / b; }
constexpr std::size_t round_up(std::size_t a, std::size_t b) { return ceil_divide(a, b) * b; }

}  // namespace vitgen
