#include "tests/cuda/bundle/device_array_check.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "tests/cuda/bundle/check.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/device_arrays.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::test {
namespace {

using cuda::ElementType;

/// The value of output elements that a call must not write.
constexpr int kUnwritten = -7;
/// The host divides a long sequence into chunks, some of which do not run in fixed point.
constexpr double kViterbiTolerance = 2e-6;

/// Streaming always runs on the CPU.
Posteriors compute_cpu_posteriors(const Decoder& decoder, const Sequence& sequence) {
  Posteriors result;
  static_cast<Result&>(result) =
      decoder.stream_posteriors(sequence, [&](std::size_t, std::span<const double> rows) {
        result.probabilities.insert(result.probabilities.end(), rows.begin(), rows.end());
      });
  result.probabilities.resize(sequence.length * decoder.get_graph().state_count);
  return result;
}

void require_log_prob(const KernelCase& test_case, double actual, double expected,
                      double relative_tolerance = 1e-10) {
  require_near(test_case, "log-probability", actual, expected,
               std::isfinite(expected) ? relative_tolerance * std::abs(expected) + 1e-9 : 0);
}

/// Returns the bits of `value`, which must be exactly representable in `type`.
std::uint64_t encode_element(double value, ElementType type) {
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  const std::uint32_t exponent = bits >> 23U & 0xFFU;
  switch (type) {
    case ElementType::f64:
      return std::bit_cast<std::uint64_t>(value);
    case ElementType::f32:
      return bits;
    case ElementType::bf16:
      return bits >> 16U;
    case ElementType::f16:
      return (bits >> 16U & 0x8000U) | (bits >> 13U & 0x3FFU) |
             (exponent == 0xFF ? 31 : std::max(exponent, 112U) - 112) << 10U;
    default:
      return static_cast<std::uint64_t>(value);
  }
}

/// The samples as values that every element type represents exactly, and their host results.
class DeviceArrayCheck {
 public:
  DeviceArrayCheck(const KernelCase& test_case, const Decoder& decoder)
      : case_(test_case), decoder_(decoder), width_(std::max(case_.graph.column_count, 1U)) {
    for (const Sample& sample : case_.samples) add_sequence(convert_sample(sample));
    add_sequence({});
    padded_length_ = std::ranges::max(lengths_) + 1;
  }

  void check_format(ElementType type, std::size_t element_bytes, bool is_padded) const {
    // A padded batch is stored column-major, with invalid values in the padding.
    const std::size_t step_count = get_first_step(lengths_.size(), is_padded);
    std::vector<std::byte> bytes(step_count * width_ * element_bytes, std::byte{0xFF});
    for (std::size_t i = 0; i < lengths_.size(); ++i) {
      for (std::size_t index = 0; index < values_[i].size(); ++index) {
        const std::size_t step = get_first_step(i, is_padded) + index / width_;
        const std::size_t offset =
            is_padded ? index % width_ * step_count + step : step * width_ + index % width_;
        const std::uint64_t bits = encode_element(values_[i][index], type);
        std::memcpy(&bytes[offset * element_bytes], &bits, element_bytes);
      }
    }
    const DeviceVector input(bytes);
    cuda::DeviceBatch batch{input.data(), type, lengths_, case_.graph.column_count};
    if (is_padded) {
      batch.padded_length = padded_length_;
      batch.strides = {static_cast<std::ptrdiff_t>(padded_length_), 1,
                       static_cast<std::ptrdiff_t>(step_count)};
    }
    check_paths(batch, step_count);
    if (!decoder_.get_runner().supports_sum_product(true)) return;
    if (is_padded) {
      check_posteriors<float>(batch, step_count, 1e-7);
    } else {
      check_posteriors<double>(batch, step_count, 1e-8);
    }
  }

 private:
  [[nodiscard]] std::vector<double> convert_sample(const Sample& sample) const {
    const Graph& graph = case_.graph;
    const std::size_t element_bytes = graph.get_step_bytes() / width_;
    std::vector<double> values(sample.observations.size() / element_bytes);
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &sample.observations[i * element_bytes], element_bytes);
      const auto score = std::bit_cast<double>(bits);
      values[i] = graph.code_count != 0  ? static_cast<double>(bits % decoder_.alphabet().size())
                  : std::isfinite(score) ? std::clamp(std::round(score * 8) / 8, -16.0, 16.0)
                                         : score;
    }
    return values;
  }

  void add_sequence(const std::vector<double>& values) {
    values_.push_back(values);
    lengths_.push_back(values.size() / width_);
    const bool reads_symbols = case_.graph.code_count != 0;
    const std::vector<Symbol> symbols(values.begin(),
                                      reads_symbols ? values.end() : values.begin());
    const Sequence sequence =
        reads_symbols ? Sequence(symbols) : Sequence(values.data(), lengths_.back(), width_);
    decodings_.push_back(decoder_.decode(sequence));
    decodings_.back().path.resize(sequence.length, kNoState);
    if (decoder_.get_runner().supports_sum_product(true))
      posteriors_.push_back(compute_cpu_posteriors(decoder_, sequence));
  }

  [[nodiscard]] std::size_t get_first_step(std::size_t index, bool is_padded) const {
    std::size_t step = 0;
    for (std::size_t i = 0; i < index; ++i) step += is_padded ? padded_length_ : lengths_[i];
    return step;
  }

  void check_paths(const cuda::DeviceBatch& batch, std::size_t step_count) const {
    std::vector<std::int32_t> expected(step_count, kUnwritten);
    const DeviceVector paths(expected);
    const std::vector<double> scores = cuda::decode_batch(decoder_, batch, nullptr);
    const std::vector<double> log_probs = cuda::decode_batch(decoder_, batch, paths.data());
    for (std::size_t i = 0; i < lengths_.size(); ++i) {
      require_log_prob(case_, scores[i], decodings_[i].log_prob, kViterbiTolerance);
      require_log_prob(case_, log_probs[i], decodings_[i].log_prob, kViterbiTolerance);
      std::ranges::copy(decodings_[i].path,
                        expected.data() + get_first_step(i, batch.padded_length != 0));
    }
    const std::vector<std::int32_t> actual = paths.download_values();
    for (std::size_t i = 0; i < step_count; ++i)
      require_near(case_, "a state in device memory", actual[i], expected[i], 0);
  }

  template <class Real>
  void check_posteriors(const cuda::DeviceBatch& batch, std::size_t step_count,
                        double tolerance) const {
    const std::size_t state_count = case_.graph.state_count;
    std::vector<double> expected(step_count * state_count, kUnwritten);
    const DeviceVector posteriors(std::vector<Real>(expected.size(), kUnwritten));
    const std::vector<double> scores = cuda::compute_log_likelihood(decoder_, batch);
    const std::vector<double> log_probs =
        cuda::compute_posteriors(decoder_, batch, posteriors.data());
    for (std::size_t i = 0; i < lengths_.size(); ++i) {
      require_log_prob(case_, scores[i], posteriors_[i].log_prob);
      require_log_prob(case_, log_probs[i], posteriors_[i].log_prob);
      std::ranges::copy(
          posteriors_[i].probabilities,
          expected.data() + get_first_step(i, batch.padded_length != 0) * state_count);
    }
    const std::vector<Real> actual = posteriors.download_values();
    for (std::size_t i = 0; i < actual.size(); ++i)
      require_near(case_, "a posterior in device memory", actual[i], expected[i], tolerance);
  }

  const KernelCase& case_;
  const Decoder& decoder_;
  std::size_t width_;
  std::size_t padded_length_ = 0;
  std::vector<std::vector<double>> values_;
  std::vector<std::size_t> lengths_;
  std::vector<Decoding> decodings_;
  std::vector<Posteriors> posteriors_;
};

}  // namespace

void check_sum_product(const KernelCase& test_case, const Decoder& decoder,
                       bool includes_impossible_samples) {
  std::vector<SumProductTask> tasks;
  std::vector<Posteriors> expected;
  for (const Sample& sample : test_case.samples) {
    if (sample.expected_bits == kInfinity && !includes_impossible_samples) continue;
    const Sequence sequence = make_sequence(test_case.graph, sample.observations);
    tasks.push_back({sample.observations.data(), sequence.length});
    expected.push_back(compute_cpu_posteriors(decoder, sequence));
  }
  decoder.get_runner().run_sum_product_tasks(tasks);
  std::vector<std::vector<double>> posteriors(tasks.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    require_log_prob(test_case, std::exchange(tasks[i].log_likelihood, 0), expected[i].log_prob);
    posteriors[i].assign(expected[i].probabilities.size(), kUnwritten);
    tasks[i].posteriors = posteriors[i].data();
  }
  decoder.get_runner().run_sum_product_tasks(tasks);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    require_log_prob(test_case, tasks[i].log_likelihood, expected[i].log_prob);
    for (std::size_t j = 0; j < posteriors[i].size(); ++j)
      require_near(test_case, "a posterior", posteriors[i][j], expected[i].probabilities[j], 1e-8);
  }
}

void check_device_arrays(const KernelCase& test_case, const Decoder& decoder) {
  const DeviceArrayCheck check(test_case, decoder);
  if (test_case.graph.code_count == 0) {
    check.check_format(ElementType::f64, 8, false);
    check.check_format(ElementType::f32, 4, true);
    check.check_format(ElementType::f16, 2, false);
    check.check_format(ElementType::bf16, 2, true);
    return;
  }
  check.check_format(ElementType::i64, 8, false);
  check.check_format(ElementType::i32, 4, true);
  if (test_case.graph.get_step_bytes() == 1) {
    check.check_format(ElementType::u8, 1, false);
  } else {
    check.check_format(ElementType::i16, 2, false);
  }
}

}  // namespace vitgen::test
