#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "generator/reports/track_options.hpp"
#include "tests/support/random.hpp"

namespace vitgen::test {
namespace {

std::string format_real(double value) {
  TextBuffer text;
  text.commit_bytes(write_real(text.reserve_bytes(kMaxNumberLength), value));
  return std::string(text.get_view());
}

TEST(Numbers, HaveFifteenDigits) {
  EXPECT_EQ(format_real(-11.404279727567605), "-11.4042797275676");
  EXPECT_EQ(format_real(1200), "1200");
  EXPECT_EQ(format_real(9.999999999999999), "10");
  EXPECT_EQ(format_real(-0.0), "0");
  EXPECT_EQ(format_real(-INFINITY), "-inf");
  Random random(1);
  for (int iteration = 0; iteration < 10'000; ++iteration) {
    const double value = (random.sample_unit_interval() - 0.5) *
                         std::pow(10, (30 * random.sample_unit_interval()) - 10);
    ASSERT_NEAR(std::stod(format_real(value)), value, 1e-14 * std::abs(value));
  }
}

TEST(Numbers, ProbabilitiesHaveFixedDecimalsWithoutTrailingZeros) {
  const auto format_cells = [](int decimal_count, const std::vector<double>& probabilities) {
    TextBuffer text;
    text.commit_bytes(
        ProbabilityFormatter(decimal_count).write_cells(text.reserve_bytes(200), probabilities));
    return std::string(text.get_view());
  };
  EXPECT_EQ(format_cells(4, {0, 4e-5, 0.00026, 0.5, 0.12344, 0.99996, 1, 1 + 1e-15}),
            "\t0\t0\t0.0003\t0.5\t0.1234\t1\t1\t1");
  EXPECT_EQ(format_cells(15, {1e-15, 1e-8, 1e-9, 0.123456789012345}),
            "\t0.000000000000001\t0.00000001\t0.000000001\t0.123456789012345");
}

/// Returns the runs of `is_n` that have at least kMinGapLength steps.
std::vector<Interval> list_gaps(const std::vector<std::uint8_t>& is_n) {
  std::vector<Interval> gaps;
  for (std::size_t start = 0, end = 1; end <= is_n.size(); ++end) {
    if (end < is_n.size() && is_n[end] == is_n[start]) continue;
    if (is_n[start] == 1 && end - start >= kMinGapLength) gaps.push_back({start, end});
    start = end;
  }
  return gaps;
}

std::vector<std::uint8_t> sample_n_mask(std::size_t length, Random& random) {
  std::vector<std::uint8_t> is_n;
  for (std::uint8_t value = random.sample_index(2); is_n.size() < length; value ^= 1U) {
    const bool is_near_limit = random.sample_bernoulli(0.5);
    is_n.insert(is_n.end(),
                is_near_limit ? 98 + random.sample_index(4) : 1 + random.sample_index(300), value);
  }
  is_n.resize(length);
  return is_n;
}

TEST(GapFinder, FindsTheSameGapsForAnyBlockSizes) {
  Random random(3);
  for (int iteration = 0; iteration < 200; ++iteration) {
    const std::vector<std::uint8_t> is_n = sample_n_mask(2000, random);
    GapFinder finder(1);
    for (std::span rest(is_n); !rest.empty();) {
      const std::size_t count =
          std::min<std::size_t>(random.sample_index(2 + 3 * iteration), rest.size());
      finder.scan_block(rest.first(count));
      rest = rest.subspan(count);
    }
    ASSERT_TRUE(std::ranges::equal(finder.get_gaps(), list_gaps(is_n)))
        << "iteration " << iteration;
  }
}

TEST(Bed, HasOneRowPerRunForAnySegmentation) {
  Random random(2);
  const std::string name =
      "a_name_of_more_than_sixteen_bytes" + std::string(TextBuffer::kPaddingBytes, ' ');
  for (int iteration = 0; iteration < 60; ++iteration) {
    const std::size_t state_count = std::array{1, 2, 8, 128, 129, 600}[iteration % 6];
    const std::size_t label_count = iteration % 4 == 0 ? state_count : 3;
    std::vector<std::string> labels(state_count);
    for (std::size_t i = 0; i < state_count; ++i)
      labels[i] = std::to_string(i % label_count) + std::string(iteration % 20, '.');
    const std::vector<std::string_view> label_views(labels.begin(), labels.end());
    // The large bin size makes positions cross several powers of ten.
    const std::uint64_t bin_size = iteration % 7 < 4 ? 1 : 999'999;
    const std::uint64_t min_length = bin_size * (1 + random.sample_index(3));
    const auto formatter = make_bed_formatter({label_views, {}, {}}, {.min_length = min_length});

    std::vector<State> path(1 + random.sample_index(12'000));
    const double change_probability = std::pow(random.sample_unit_interval(), 4);
    State state = 0;
    for (State& step : path)
      step = state =
          random.sample_bernoulli(change_probability) ? random.sample_index(state_count) : state;
    std::vector<Interval> gaps;
    if (iteration % 5 < 2) gaps = list_gaps(sample_n_mask(path.size(), random));
    const RecordInfo record{{name.data(), 1 + random.sample_index(30)}, bin_size, gaps};

    std::vector<std::string> step_labels;
    step_labels.reserve(path.size());
    for (const State step : path) step_labels.push_back(labels[step]);
    for (const Interval gap : gaps) std::fill_n(&step_labels[gap.start], gap.size(), "");
    std::string expected;
    for (std::size_t start = 0, end = 1; end <= path.size(); ++end) {
      if (end < path.size() && step_labels[end] == step_labels[start]) continue;
      if (!step_labels[start].empty() && (end - start) * bin_size >= min_length) {
        expected += name.substr(0, record.name.size) + '\t' + std::to_string(start * bin_size) +
                    '\t' + std::to_string(end * bin_size) + '\t' + step_labels[start] + '\n';
      }
      start = end;
    }

    TextBuffer text;
    PendingRuns runs;
    for (std::size_t offset = 0, count = 0; offset < path.size(); offset += count) {
      count = 1 + random.sample_index(
                      std::min<std::size_t>(path.size() - offset, 10 << iteration % 11));
      TextBuffer segment_text;
      PendingRuns segment_runs{.defers_first_run = true};
      formatter->write_segment(record, {&path[offset], count, offset}, segment_runs, segment_text);
      formatter->join_runs(record, segment_runs, runs, text);
      text.append(segment_text.get_view());
    }
    formatter->write_record_end(record, {}, runs, text);
    ASSERT_TRUE(text.get_view() == expected) << "iteration " << iteration;
  }
}

}  // namespace
}  // namespace vitgen::test
