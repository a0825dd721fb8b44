// Every runner polls for cancellation within a single task, at intervals of estimated work.
#include <stdexcept>

#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "tests/runtime/oracle_checks.hpp"

namespace vitgen::test {
namespace {

/// Runs one task of `cycles` estimated cycles, with and without a path. Checks that polling does
/// not change the result, and then cancels the task at its second poll.
void expect_task_is_cancellable(EngineOptions options, double cycles) {
  const Model model = create_random_model({.state_count = 40});
  const Decoder uncancellable_decoder = make_decoder(model, options);
  int remaining_poll_count = 0;
  options.runtime.cancellation_callback = [&] {
    if (--remaining_poll_count == 0) throw std::range_error("cancelled");
  };
  const Decoder decoder = make_decoder(model, options);
  const auto length = static_cast<std::size_t>(
      cycles / decoder.get_runner().get_characteristics(Precision::float64).throughput_cycles);
  std::vector<std::uint8_t> codes(length);
  Random random(1);
  for (std::uint8_t& code : codes) code = random.sample_index(4);

  for (const bool needs_path : {false, true}) {
    const auto run_task = [&](const Decoder& task_decoder) {
      std::vector<State> path(length);
      Task task{.observations = reinterpret_cast<const std::byte*>(codes.data()),
                .length = length,
                .path = needs_path ? path.data() : nullptr};
      task_decoder.get_runner().run_tasks({&task, 1}, Precision::float64);
      return std::pair(task.cost, path);
    };
    const auto expected = run_task(uncancellable_decoder);
    EXPECT_TRUE(run_task(decoder) == expected);
    // The kernel is now planned, so the remaining polls are the runner's.
    remaining_poll_count = 2;
    EXPECT_THROW(run_task(decoder), std::range_error);
  }
}

TEST(Cancellation, PlanningCanBeCancelledAtEveryPollAndRepeated) {
  const Model model = create_random_model({.state_count = 8});
  const OracleCases cases(model, {create_random_input(model, 10, 1)});
  int cancelled_count = 0;
  for (;; ++cancelled_count) {
    int remaining_poll_count = 0;
    const auto cancel_after_polls = [&] {
      if (--remaining_poll_count == 0) throw std::range_error("cancelled");
    };
    const Decoder decoder =
        make_decoder(model, {.engine = Engine::generic,
                             .kernel = KernelKind::rows,
                             .runtime = {.cancellation_callback = cancel_after_polls}});
    remaining_poll_count = cancelled_count + 1;
    // The sequence is too short for the runner to poll, so all polls are the planner's.
    try {
      static_cast<void>(decoder.score(cases.get_inputs().front()));
      break;
    } catch (const std::range_error&) {
      cases.expect_batch_matches(decoder);
    }
  }
  EXPECT_GT(cancelled_count, 5);
}

TEST(Cancellation, LanesKernel) {
  expect_task_is_cancellable({.engine = Engine::generic, .kernel = KernelKind::lanes}, 1e6);
}

TEST(Cancellation, RowsKernel) {
  expect_task_is_cancellable({.engine = Engine::generic, .kernel = KernelKind::rows}, 1e6);
}

TEST(Cancellation, LiveKernel) {
  expect_task_is_cancellable({.engine = Engine::generic, .kernel = KernelKind::live}, 210e6);
}

TEST(Cancellation, ReferenceEngine) {
  expect_task_is_cancellable({.engine = Engine::reference}, 1e6);
}

TEST(Cancellation, GraphblasEngine) {
  if (!is_built_with_graphblas()) GTEST_SKIP() << "built without GraphBLAS";
  expect_task_is_cancellable({.engine = Engine::graphblas}, 1e6);
}

}  // namespace
}  // namespace vitgen::test
