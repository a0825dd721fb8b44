#include "vitgen/isa.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr std::array<std::string_view, 4> kIsaNames{"sse2", "avx2", "avx512", "neon"};

std::vector<Isa> detect_isas() {
#if defined(__x86_64__)
  std::vector<Isa> isas;
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    isas.push_back(Isa::avx512);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isas.push_back(Isa::avx2);
  isas.push_back(Isa::sse2);
  return isas;
#elif defined(__aarch64__)
  return {Isa::neon};
#else
#error "vitgen runs on x86-64 and AArch64"
#endif
}

}  // namespace

std::string_view get_name(Isa isa) { return kIsaNames.at(static_cast<std::size_t>(isa)); }

Isa parse_isa(std::string_view name) {
  const auto* found = std::find(kIsaNames.begin(), kIsaNames.end(), name);
  if (found == kIsaNames.end()) {
    throw Error("unknown instruction set '" + std::string(name) +
                "'; use avx512, avx2, sse2 or neon");
  }
  return static_cast<Isa>(found - kIsaNames.begin());
}

const std::vector<Isa>& get_supported_isas() {
  static const std::vector<Isa> isas = detect_isas();
  return isas;
}

void require_supported_isa(Isa isa) {
  const std::vector<Isa>& isas = get_supported_isas();
  if (std::find(isas.begin(), isas.end(), isa) == isas.end()) {
    throw Error("this CPU cannot run " + std::string(get_name(isa)) +
                "; its best supported instruction set is " + std::string(get_name(isas.front())));
  }
}

}  // namespace vitgen
