// Runs each multithreaded part of the runtime from two callers that share one object, so that the
// lazy initialization of that object is concurrent too.
#include <gtest/gtest.h>

#include <cstdint>
#include <future>
#include <random>
#include <vector>

#include "casino.hpp"
#include "knuckle.hpp"
#include "tests/support/parallel_jobs.hpp"

namespace vitgen::test {
namespace {

using Symbols = std::vector<std::uint8_t>;

std::vector<Symbols> create_batch(std::size_t sequence_count, std::size_t length) {
  std::minstd_rand random(1);
  std::vector<Symbols> batch(sequence_count, Symbols(length));
  for (Symbols& sequence : batch) {
    for (std::uint8_t& symbol : sequence) symbol = random() % 6;
  }
  return batch;
}

/// `create_object(options)` returns a Decoder or Searcher, and `run_job(object)` its results.
template <class CreateObject, class RunJob>
void expect_threads_match_one_thread(CreateObject create_object, RunJob run_job) {
  const auto expected = run_job(create_object(Options{.threads = 1}));
  const auto object = create_object(Options{.threads = 3});
  const std::size_t job_count = count_parallel_jobs([&] {
    auto other_result = std::async(std::launch::async, [&] { return run_job(object); });
    EXPECT_TRUE(run_job(object) == expected);
    EXPECT_TRUE(other_result.get() == expected);
  });
  EXPECT_GT(job_count, 0);
}

Decoder create_decoder(const Options& options) { return Decoder(casino::model(), options); }

void expect_decodings_match_one_thread(const std::vector<Symbols>& batch) {
  expect_threads_match_one_thread(create_decoder, [&](const Decoder& decoder) {
    std::vector<std::pair<double, std::vector<State>>> results;
    for (Decoding& decoding : decoder.decode(batch))
      results.emplace_back(decoding.log_prob, std::move(decoding.path));
    return results;
  });
}

TEST(Concurrency, BatchOfShortSequences) {
  expect_decodings_match_one_thread(create_batch(6000, 300));
}

TEST(Concurrency, ChunksOfLongSequences) {
  expect_decodings_match_one_thread(create_batch(3, 200'000));
}

TEST(Concurrency, WindowsOfStreamedSequence) {
  expect_decodings_match_one_thread(create_batch(1, 4'500'000));
}

TEST(Concurrency, ForwardBackward) {
  const std::vector<Symbols> batch = create_batch(200, 1000);
  expect_threads_match_one_thread(create_decoder, [&](const Decoder& decoder) {
    std::vector<std::vector<double>> results;
    for (Posteriors& posteriors : decoder.compute_posteriors(batch))
      results.push_back(std::move(posteriors.probabilities));
    return results;
  });
}

TEST(Concurrency, ProfileSearch) {
  const std::vector<Symbols> batch = create_batch(8000, 300);
  const std::vector<Residues> targets(batch.begin(), batch.end());
  expect_threads_match_one_thread(
      [](const Options& options) { return Searcher(knuckle::model(), {.runtime = options}); },
      [&](const Searcher& searcher) { return searcher.score(targets); });
}

}  // namespace
}  // namespace vitgen::test
