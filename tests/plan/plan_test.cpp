#include "generator/backends/cpu/plan.hpp"

#include <gmock/gmock.h>

#include "tests/support/random_model.hpp"
#include "vitgen/error.hpp"

namespace vitgen::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr CpuTarget kTarget{Isa::avx512, Precision::fixed32};

double count_rows_operations(const ModelParameters& parameters) {
  const WeightedModel model = create_weighted_model(create_random_model(parameters), false);
  return create_plan_candidate(model, kTarget, KernelKind::rows, 0).operation_count;
}

TEST(Plan, DetectsChainsInShuffledStateOrder) {
  for (const GraphShape shape :
       {GraphShape::chain, GraphShape::hub, GraphShape::banded, GraphShape::left_to_right}) {
    const ModelParameters ordered{.shape = shape, .state_count = 600, .symbol_count = 20};
    ModelParameters shuffled = ordered;
    shuffled.is_shuffled = true;
    EXPECT_LE(count_rows_operations(shuffled), 1.3 * count_rows_operations(ordered)) << shuffled;
  }
}

TEST(Plan, BoundsOperationsPerVectorForChainWithHighDegreeStates) {
  constexpr std::uint32_t kStateCount = 1600;
  EXPECT_LE(count_rows_operations(
                {.shape = GraphShape::hub, .state_count = kStateCount, .symbol_count = 20}),
            10 * kStateCount / kTarget.get_lane_count());
}

TEST(Plan, RejectsLevelExceedingTableSizeLimit) {
  const WeightedModel model = create_weighted_model(
      create_random_model({.shape = GraphShape::hub, .state_count = 1000, .symbol_count = 20}),
      false);
  EXPECT_NO_THROW(check_table_size(create_plan_candidate(model, kTarget, KernelKind::rows, 1)));
  EXPECT_THAT([&] { check_table_size(create_plan_candidate(model, kTarget, KernelKind::rows, 3)); },
              ThrowsMessage<Error>(HasSubstr("GB of tables")));
}

}  // namespace
}  // namespace vitgen::test
