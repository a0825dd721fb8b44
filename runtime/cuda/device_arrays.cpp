#include "vitgen/device_arrays.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/fixed32_result.hpp"
#include "runtime/core/length_sort.hpp"
#include "runtime/cuda/device_runner.hpp"

namespace vitgen::cuda {
namespace {

/// A kernel counts steps in 32 bits, and looks ahead of the current one.
constexpr std::size_t kMaxSequenceLength = std::numeric_limits<std::int32_t>::max();

bool is_real(ElementType type) { return type >= ElementType::f16; }

Index get_element_bytes(ElementType type) {
  if (!is_real(type)) return 1U << (static_cast<unsigned>(type) % 4);
  return type == ElementType::f64 ? 8 : type == ElementType::f32 ? 4 : 2;
}

const DeviceRunner& get_device_runner(const Decoder& decoder) {
  const auto* const runner = dynamic_cast<const DeviceRunner*>(&decoder.get_runner());
  if (runner == nullptr) throw Error("arrays in device memory require a CUDA decoder");
  return *runner;
}

void validate_device_pointer(const void* pointer, std::string_view name, std::size_t alignment,
                             const Device& device) {
  cudaPointerAttributes attributes{};
  VITGEN_CUDA_CALL(cudaPointerGetAttributes, &attributes, pointer);
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged)
    throw Error(std::string(name) + " does not point to device memory");
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != device.index) {
    throw Error(std::string(name) + " is on device " + std::to_string(attributes.device) +
                ", but the decoder is on device " + std::to_string(device.index));
  }
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0)
    throw Error(std::string(name) + " is not aligned to " + std::to_string(alignment) + " bytes");
}

void validate_format(const DeviceBatch& batch, const Graph& graph) {
  if (graph.code_count != 0 && (is_real(batch.type) || batch.column_count != 0))
    throw Error("this model reads symbols, so the array must hold one integer per step");
  if (graph.code_count == 0 && !is_real(batch.type))
    throw Error("this model reads floating-point values, but the array holds integers");
  if (graph.code_count == 0 && batch.column_count != graph.column_count) {
    throw Error("the array has " + std::to_string(batch.column_count) +
                " columns, but the model reads " + std::to_string(graph.column_count));
  }
  const std::size_t max_length = batch.padded_length != 0
                                     ? std::min(batch.padded_length, kMaxSequenceLength)
                                     : kMaxSequenceLength;
  for (std::size_t i = 0; i < batch.lengths.size(); ++i) {
    if (batch.lengths[i] <= max_length) continue;
    throw Error("lengths[" + std::to_string(i) + "] is " + std::to_string(batch.lengths[i]) +
                ", but must be at most " + std::to_string(max_length));
  }
}

DeviceStrides get_strides(const DeviceBatch& batch) {
  const auto width = static_cast<std::ptrdiff_t>(std::max<std::size_t>(batch.column_count, 1));
  return batch.strides.value_or(
      DeviceStrides{static_cast<std::ptrdiff_t>(batch.padded_length) * width, width, 1});
}

InputArray describe_input(const DeviceBatch& batch, const Decoder& decoder) {
  const Index element_bytes = get_element_bytes(batch.type);
  // A negative symbol is read as an unsigned value with its top bit set.
  std::uint64_t symbol_limit = decoder.alphabet().size();
  if (batch.type >= ElementType::i8)
    symbol_limit = std::min(symbol_limit, std::uint64_t{1} << (8 * element_bytes - 1));
  return {.data = static_cast<const Byte*>(batch.data),
          .step_stride = get_strides(batch).step * element_bytes,
          .column_stride = get_strides(batch).column * element_bytes,
          .element_bytes = element_bytes,
          .is_bfloat16 = batch.type == ElementType::bf16 ? 1U : 0U,
          .symbol_limit = static_cast<Index>(symbol_limit),
          .set_code_limit = batch.type == ElementType::u32 ? decoder.get_graph().code_count : 0};
}

/// The tasks of one call. Constructing it validates the arguments and waits for the caller's
/// stream.
class ResidentBatch {
 public:
  ResidentBatch(const Decoder& decoder, const DeviceBatch& batch, void* output,
                Index output_element_bytes)
      : runner_(get_device_runner(decoder)), device_guard_(runner_.get_device().index) {
    validate_format(batch, runner_.get_graph());
    create_tasks(batch);
    arrays_ = {describe_input(batch, decoder), static_cast<Byte*>(output), output_element_bytes,
               tasks_, output_steps_};
    pending_ = sort_by_decreasing_length(std::span(tasks_));
    std::erase_if(pending_, [](const Task* task) { return task->length == 0; });
    if (pending_.empty()) return;
    validate_device_pointer(batch.data, "data", arrays_.input.element_bytes, runner_.get_device());
    if (output != nullptr)
      validate_device_pointer(output, "the output", output_element_bytes, runner_.get_device());
    VITGEN_CUDA_CALL(cudaStreamSynchronize, batch.stream);
  }

  std::vector<double> run_viterbi() {
    const Graph& graph = runner_.get_graph();
    if (get_initial_precision(graph.scale) == Precision::fixed32) {
      runner_.run_viterbi(pending_, Precision::fixed32, &arrays_);
      std::erase_if(pending_, [&](Task* task) { return try_accept_fixed32_result(*task, graph); });
    }
    runner_.run_viterbi(pending_, Precision::float64, &arrays_);
    return collect_log_probs();
  }

  std::vector<double> run_sum_product() {
    runner_.run_sum_product(pending_, arrays_.output != nullptr, &arrays_);
    return collect_log_probs();
  }

 private:
  void create_tasks(const DeviceBatch& batch) {
    const DeviceStrides strides = get_strides(batch);
    const std::ptrdiff_t element_bytes = get_element_bytes(batch.type);
    std::ptrdiff_t input_offset = 0;
    std::size_t output_step = 0;
    tasks_.reserve(batch.lengths.size());
    output_steps_.reserve(batch.lengths.size());
    for (const std::size_t length : batch.lengths) {
      tasks_.push_back(
          {static_cast<const std::byte*>(batch.data) + input_offset * element_bytes, length});
      output_steps_.push_back(output_step);
      const bool is_padded = batch.padded_length != 0;
      input_offset +=
          is_padded ? strides.sequence : static_cast<std::ptrdiff_t>(length) * strides.step;
      output_step += is_padded ? batch.padded_length : length;
    }
  }

  [[nodiscard]] std::vector<double> collect_log_probs() const {
    std::vector<double> log_probs(tasks_.size());
    std::ranges::transform(tasks_, log_probs.begin(),
                           [](const Task& task) { return to_log_prob(task.cost); });
    return log_probs;
  }

  const DeviceRunner& runner_;
  DeviceGuard device_guard_;
  std::vector<Task> tasks_;
  std::vector<std::size_t> output_steps_;
  ResidentArrays arrays_;
  /// The tasks without a final result, longest first.
  std::vector<Task*> pending_;
};

}  // namespace

std::vector<double> decode_batch(const Decoder& decoder, const DeviceBatch& batch,
                                 std::int32_t* paths) {
  return ResidentBatch(decoder, batch, paths, sizeof *paths).run_viterbi();
}

std::vector<double> compute_log_likelihood(const Decoder& decoder, const DeviceBatch& batch) {
  return ResidentBatch(decoder, batch, nullptr, 0).run_sum_product();
}

std::vector<double> compute_posteriors(const Decoder& decoder, const DeviceBatch& batch,
                                       double* posteriors) {
  return ResidentBatch(decoder, batch, posteriors, sizeof *posteriors).run_sum_product();
}

std::vector<double> compute_posteriors(const Decoder& decoder, const DeviceBatch& batch,
                                       float* posteriors) {
  return ResidentBatch(decoder, batch, posteriors, sizeof *posteriors).run_sum_product();
}

}  // namespace vitgen::cuda
