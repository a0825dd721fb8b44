// The option values and ranges that the command line and Python accept for EngineOptions.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "generator/engines/engine.hpp"

namespace vitgen {

template <class Value>
using EnumName = std::pair<std::string_view, Value>;

inline constexpr auto kEngineNames = std::to_array<EnumName<Engine>>({
    {"auto", Engine::automatic},
    {"generated", Engine::generated},
    {"generic", Engine::generic},
    {"graphblas", Engine::graphblas},
    {"cuda", Engine::cuda},
    {"reference", Engine::reference},
});

inline constexpr auto kKernelNames = std::to_array<EnumName<std::optional<KernelKind>>>({
    {"auto", std::nullopt},
    {"lanes", KernelKind::lanes},
    {"rows", KernelKind::rows},
    {"live", KernelKind::live},
});

/// The values of EngineOptions::use_float64.
inline constexpr auto kPrecisionNames =
    std::to_array<EnumName<bool>>({{"auto", false}, {"f64", true}});

inline constexpr int kMaxLevelOption = 1'000'000;
inline constexpr int kMaxThreadsOption = 4096;
inline constexpr std::size_t kMinMemoryOption = std::size_t{1} << 20;
inline constexpr std::size_t kMaxMemoryOption = std::size_t{64} << 40;

}  // namespace vitgen
