#pragma once

#include <array>
#include <limits>
#include <string>

#include "generator/specialize/request.hpp"
#include "tests/support/files.hpp"

namespace vitgen::test::sample {

#include "templates/common/table.hpp"
#include "tests/specialize/sample_plan.hpp"

inline constexpr std::array<int, 6> kProducts{10, 11, 12, 13, 14, 15};
inline constexpr std::array<Edge, 2> kFirstEdges{{{0, 5}, {1, -7}}};
inline constexpr std::array<Edge, 1> kSecondEdges{{{1, 9}}};
inline constexpr std::array<Node, 3> kNodes{{{0, {kFirstEdges.data(), 2}, {kProducts.data(), 2}},
                                             {1, {kSecondEdges.data(), 1}, {&kProducts[2], 4}},
                                             {2, {}, {}}}};
inline constexpr std::array<double, 4> kReals{0.1, std::numeric_limits<double>::infinity(), -5e-324,
                                              3};
inline constexpr SamplePlan kPlan{.node_count = 3,
                                  .flag = true,
                                  .small_integer = -2,
                                  .large_integer = 1LL << 40,
                                  .single = 0.1F,
                                  .real = 1.0 / 3,
                                  .pair = {std::numeric_limits<int>::min(), 8},
                                  .edge = {2, 4},
                                  .nodes = {kNodes.data(), 3},
                                  .PT = {kProducts.data(), 6},
                                  .reals = {kReals.data(), 4},
                                  .empty_table = {}};

/// Creates a request for the function `run_kernel` in `text`, which must outlive the request.
inline SpecializationRequest create_sample_request(std::string_view text,
                                                   std::size_t unroll_budget = 100) {
  static const std::string plan_source =
      read_file(get_source_path("tests/specialize/sample_plan.hpp"));
  return {.preludes = {get_template_file("common/table.hpp"), {"sample_plan.hpp", plan_source}},
          .templates = {{"sample.hpp", text}},
          .entry_name = "run_kernel",
          .isa = get_supported_isas().back(),
          .plan = &kPlan,
          .unroll_budget = unroll_budget};
}

}  // namespace vitgen::test::sample
