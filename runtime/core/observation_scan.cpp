#include "runtime/core/observation_scan.hpp"

#include "runtime/support/isa_dispatch.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {
namespace {

template <class From, class To>
std::uint64_t convert_symbols(const void* symbols, std::size_t symbol_count, To* __restrict out) {
  const auto* __restrict source = static_cast<const From*>(symbols);
  From max_symbol = 0;
  for (std::size_t i = 0; i < symbol_count; ++i) {
    max_symbol = source[i] > max_symbol ? source[i] : max_symbol;
    if (out != nullptr) out[i] = static_cast<To>(source[i]);
  }
  return max_symbol;
}

template <class To>
std::uint64_t dispatch_on_symbol_bytes(const void* symbols, std::size_t symbol_bytes,
                                       std::size_t symbol_count, void* out) {
  To* const codes = static_cast<To*>(out);
  if (symbol_bytes == 1) return convert_symbols<std::uint8_t>(symbols, symbol_count, codes);
  if (symbol_bytes == 2) return convert_symbols<std::uint16_t>(symbols, symbol_count, codes);
  if (symbol_bytes == 4) return convert_symbols<std::uint32_t>(symbols, symbol_count, codes);
  return convert_symbols<std::uint64_t>(symbols, symbol_count, codes);
}

}  // namespace

std::uint64_t copy_symbols(const void* symbols, std::size_t symbol_bytes, std::size_t symbol_count,
                           void* out, std::size_t step_bytes) {
  return run_with_best_isa([=] {
    return step_bytes == 1
               ? dispatch_on_symbol_bytes<std::uint8_t>(symbols, symbol_bytes, symbol_count, out)
               : dispatch_on_symbol_bytes<Symbol>(symbols, symbol_bytes, symbol_count, out);
  });
}

bool are_scores_within_limit(const double* scores, std::size_t score_count, double limit) {
  return run_with_best_isa([=] {
    std::uint64_t valid_count = 0;
    for (std::size_t i = 0; i < score_count; ++i) valid_count += scores[i] <= limit ? 1 : 0;
    return valid_count == score_count;
  });
}

}  // namespace vitgen
