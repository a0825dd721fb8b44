#pragma once

#include <random>

#include "tests/runtime/oracle_checks.hpp"

namespace vitgen::test {

/// Decodes twice, first storing the plans in the cache and then loading them. Both results must be
/// identical to those of an uncached decoder.
inline void expect_cached_plans_match(const Model& model, const EngineOptions& options,
                                      const std::vector<TestSequence>& inputs) {
  const std::vector<Decoding> expected = make_decoder(model, options).decode(inputs);
  PreparedModel prepared = prepare_model(model, options.use_float64);
  prepared.cache_key = Fingerprint().add_value(std::random_device{}());
  for (int run_index = 0; run_index < 2; ++run_index)
    expect_identical_decodings(make_decoder(prepared, options).decode(inputs), expected);
}

}  // namespace vitgen::test
