// The algorithms and tables that several runners share.
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/core/checkpointed_traceback.hpp"
#include "runtime/core/cost_row.hpp"
#include "runtime/core/iupac.hpp"
#include "runtime/core/length_sort.hpp"
#include "tests/support/random.hpp"
#include "vitgen/name_index.hpp"

namespace vitgen::test {
namespace {

TEST(LengthSort, MatchesStableSortOnBothSidesOfTheCountingLimit) {
  Random random(1);
  for (const std::size_t item_count : {0, 1, 2, 50}) {
    for (const std::size_t length_bound : {1, 20, 400, 800, 1'000'000}) {
      std::vector<Task> tasks(item_count);
      std::vector<Task*> expected;
      for (Task& task : tasks) {
        task.length = random.sample_index(10) * length_bound / 10;
        expected.push_back(&task);
      }
      std::ranges::stable_sort(expected, std::greater{}, &Task::length);
      EXPECT_EQ(sort_by_decreasing_length(std::span(tasks)), expected) << length_bound;
    }
  }
}

TEST(CheckpointedTraceback, TracesOnlyUntracedAndMispredictedSegments) {
  CheckpointedTraceback<State> traceback(4);
  traceback.set_traced_path(0, 7, 99);
  traceback.set_traced_path(1, 40, 99);
  traceback.set_traced_path(2, 20, 11);
  std::vector<std::pair<std::size_t, State>> calls;
  // The new path of segment 1 merges with its stored path.
  const auto trace_segment = [&](std::size_t index, State final_state) {
    calls.emplace_back(index, final_state);
    return index == 1 ? std::nullopt : std::optional(final_state + 1);
  };
  EXPECT_EQ(traceback.trace_segments(0, 4, 10, trace_segment), 41);
  EXPECT_EQ(calls, (decltype(calls){{3, 10}, {1, 20}, {0, 40}}));
  EXPECT_EQ(traceback.trace_segments(0, 4, 10, trace_segment), 41);
  EXPECT_EQ(calls.size(), 3);
}

TEST(Iupac, ComplementsEveryNucleotideLetter) {
  std::string letters = "ACGTURYMKSWHBVDNXI*";
  std::ranges::transform(letters, letters.begin(), iupac::get_complement);
  EXPECT_EQ(letters, "TGCAAYRKMSWDVBHNXT*");
}

TEST(NameIndex, DistinguishesNamesThatDifferInOneByteOrInLength) {
  std::vector<std::string> names;
  NameIndex index;
  const auto insert_new_name = [&](const std::string& name) {
    EXPECT_EQ(index.find_name(name, names), std::nullopt);
    EXPECT_EQ(index.insert_name(name, names), names.size());
    names.push_back(name);
  };
  for (std::size_t length = 0; length <= 12; ++length) {
    insert_new_name(std::string(length, '\0'));
    for (std::size_t position = 0; position < length; ++position)
      insert_new_name(std::string(length, '\0').replace(position, 1, "\xff"));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    EXPECT_EQ(index.find_name(names[i], names), i);
    EXPECT_EQ(index.insert_name(names[i], names), i);
  }
}

TEST(Assertions, ViolatedPreconditionThrowsLogicError) {
  EXPECT_THROW(make_unit_row(3, 3), std::logic_error);
}

}  // namespace
}  // namespace vitgen::test
