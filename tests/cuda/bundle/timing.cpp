#include "tests/cuda/bundle/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <string>

#include "runtime/cuda/launch_pipeline.hpp"
#include "runtime/profile/weights.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::test {
namespace {

struct Timing {
  /// The time during which a kernel was running, and the time from call to return.
  double kernel_seconds = kInfinity;
  double wall_seconds = kInfinity;
};

/// Returns the minimum of three runs; the first also uploads the tables and pins the buffers.
Timing measure_min_time(const std::function<void()>& run_job) {
  Timing best;
  for (int trial = 0; trial < 3; ++trial) {
    const double initial_kernel_seconds = cuda::get_kernel_seconds();
    const auto start = std::chrono::steady_clock::now();
    run_job();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = {std::min(best.kernel_seconds, cuda::get_kernel_seconds() - initial_kernel_seconds),
            std::min(best.wall_seconds, elapsed.count())};
  }
  return best;
}

/// Returns `size` codes drawn uniformly from [first, first + count).
std::vector<std::uint8_t> generate_random_codes(std::size_t size, unsigned first, unsigned count) {
  std::minstd_rand random(1);
  std::vector<std::uint8_t> codes(size);
  for (std::uint8_t& code : codes) code = static_cast<std::uint8_t>(first + random() % count);
  return codes;
}

void print_row(const std::string& name, const char* unit, double operation_count, Timing time,
               double target_rate) {
  std::printf("| %s | T %s/s | %.3f | %.3f | %.2f |\n", name.c_str(), unit,
              operation_count / time.kernel_seconds / 1e12,
              operation_count / time.wall_seconds / 1e12, target_rate / 1e12);
}

/// Times scoring of a batch far larger than the GPU's concurrency. The models have 20 symbols.
Timing time_batch(const LoadedCase& loaded, std::span<const std::uint8_t> codes,
                  std::size_t length) {
  const Decoder decoder = loaded.create_decoder();
  return measure_min_time([&] {
    std::vector<Task> tasks;
    for (std::size_t first = 0; first + length <= codes.size(); first += length) {
      tasks.push_back({reinterpret_cast<const std::byte*>(&codes[first]), length});
    }
    decoder.get_runner().run_tasks(tasks, get_initial_precision(decoder.get_graph().scale));
  });
}

/// Times the paper's workload, which outputs the final cost of every state.
double time_samples(const LoadedCase& loaded) {
  const KernelCase& test_case = loaded.get_case();
  const Decoder decoder = loaded.create_decoder();
  std::vector<Sequence> batch;
  batch.reserve(test_case.samples.size());
  for (const Sample& sample : test_case.samples)
    batch.push_back(make_sequence(test_case.graph, sample.observations));
  std::vector<Result> results(batch.size());
  std::vector<double> costs(batch.size() * test_case.graph.state_count);
  return measure_min_time([&] { decoder.run(batch, {.results = results, .costs = costs}); })
      .wall_seconds;
}

void time_profile(const LoadedCase& loaded, std::span<const std::uint8_t> residues) {
  const KernelCase& test_case = loaded.get_case();
  const profile::LogOdds odds =
      profile::convert_to_log_odds(test_case.make_profile(), test_case.scoring);
  for (const profile::Stage stage :
       {profile::Stage::viterbi_int32, profile::Stage::viterbi_filter}) {
    const auto weights =
        profile::create_fixed_point_weights(odds, profile::FixedPointRange(odds), stage);
    const auto aligner = loaded.create_backend().create_aligner(stage, weights);
    // The length distribution approximates that of proteins.
    std::minstd_rand random(2);
    std::lognormal_distribution<double> lengths(5.6, 0.7);
    std::vector<profile::Subsequence> subsequences;
    for (auto remaining = residues; !remaining.empty();
         remaining = remaining.subspan(subsequences.back().length)) {
      const auto length = std::min(remaining.size(), 1 + static_cast<std::size_t>(lengths(random)));
      subsequences.push_back(
          {remaining.data(), static_cast<profile::Count>(length),
           quantize_loop_score(weights, profile::LengthModel(odds, length).loop_score), 0});
    }
    const bool is_exact = stage == profile::Stage::viterbi_int32;
    print_row(std::string(test_case.get_name()) + (is_exact ? ", exact" : ", screen"), "cells",
              static_cast<double>(residues.size() * odds.get_node_count()),
              measure_min_time([&] { aligner->align_subsequences(subsequences); }),
              is_exact ? 1e12 : 2.5e12);
  }
}

}  // namespace

void print_timings(const cuda::Device& device, std::span<const LoadedCase* const> cases,
                   bool is_smoke_test) {
  const double peak_rate = measure_peak_add_min_rate(device, is_smoke_test);
  std::printf("\nThe add-and-min limit is %.2f T pairs/s.\n\n", peak_rate / 1e12);
  std::puts("| Work | Unit | Kernels | With copies | Goal on an H100 |\n|---|---|---|---|---|");

  const std::size_t length = is_smoke_test ? 16 : 1024;
  const std::vector<std::uint8_t> symbols =
      generate_random_codes(is_smoke_test ? 64 : 1U << 28, 0, 20);
  const std::vector<std::uint8_t> residues =
      generate_random_codes(is_smoke_test ? 64 : 1U << 26, 1, 20);
  double cell_count = 0;
  Timing batch_timing{0, 0};
  double small_batch_seconds = 0;
  int model_count = 0;
  for (const LoadedCase* loaded : cases) {
    const KernelCase& test_case = loaded->get_case();
    // At most about 3e11 edge updates, but at least 2^24 steps so that the GPU is occupied.
    const std::size_t step_count = std::max(
        std::size_t{1} << 24, (std::size_t{1} << 38) / (test_case.graph.edge_cost.size() + 1));
    const auto codes =
        std::span(symbols).first(std::min(symbols.size(), step_count / length * length));
    if (test_case.purpose == CasePurpose::dense) {
      print_row(std::string(test_case.get_name()), "edges",
                static_cast<double>(codes.size() * test_case.graph.edge_cost.size()),
                time_batch(*loaded, codes, length), peak_rate / 2);
    } else if (test_case.purpose == CasePurpose::make_profile) {
      time_profile(*loaded, residues);
    } else if (test_case.purpose == CasePurpose::paper) {
      const Timing time = time_batch(*loaded, codes, length);
      batch_timing = {batch_timing.kernel_seconds + time.kernel_seconds,
                      batch_timing.wall_seconds + time.wall_seconds};
      cell_count += static_cast<double>(codes.size() * test_case.graph.state_count);
      small_batch_seconds += time_samples(*loaded);
      ++model_count;
    }
  }
  const std::string paper_label = std::to_string(model_count) + " models of the paper's kind";
  print_row(paper_label + ", large batches", "cells", cell_count, batch_timing, 2e12);
  std::printf("| %s, 3 x 3,500 each | ms | | %.1f | 100 |\n", paper_label.c_str(),
              small_batch_seconds * 1e3);
}

}  // namespace vitgen::test
