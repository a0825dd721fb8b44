// Decoding of observations that are already in GPU memory, with results that stay there. The
// decoder must be a CUDA decoder for the device that holds the arrays. Link vitgen::cuda.
//
// Each call starts after the work queued on DeviceBatch::stream, and its outputs are complete when
// it returns. It returns one natural log for each sequence: -inf for an impossible sequence and 0
// for an empty one. An invalid symbol or score throws an Error that names the sequence and step.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "vitgen/decoder.hpp"

struct CUstream_st;

namespace vitgen::cuda {

enum class ElementType : std::uint8_t { u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64 };

/// The distances, in elements, between consecutive sequences, steps and columns.
struct DeviceStrides {
  std::ptrdiff_t sequence = 0;  // used only if the batch is padded
  std::ptrdiff_t step = 0;
  std::ptrdiff_t column = 0;
};

/// A batch of symbol indices, per-step scores or features in device memory.
struct DeviceBatch {
  const void* data = nullptr;
  ElementType type = ElementType::u8;
  /// The step count of each sequence, in host memory.
  std::span<const std::size_t> lengths{};
  /// The values per step: 0 for symbols.
  std::size_t column_count = 0;
  /// If not 0, every sequence occupies this many steps of `data` and of the output, and the steps
  /// past its length are neither read nor written. If 0, the sequences are concatenated.
  std::size_t padded_length = 0;
  /// The default is contiguous and row-major. Outputs are always contiguous.
  std::optional<DeviceStrides> strides{};
  /// A cudaStream_t; null is the default stream.
  CUstream_st* stream = nullptr;
};

/// Viterbi. Unless `paths` is null, it receives one state per step: -1 in an impossible sequence.
std::vector<double> decode_batch(const Decoder& decoder, const DeviceBatch& batch,
                                 std::int32_t* paths);

std::vector<double> compute_log_likelihood(const Decoder& decoder, const DeviceBatch& batch);

/// Returns the log-likelihoods. `posteriors` receives one value per step and state: 0 in an
/// impossible sequence. They are computed in float64 for both output types.
std::vector<double> compute_posteriors(const Decoder& decoder, const DeviceBatch& batch,
                                       double* posteriors);
std::vector<double> compute_posteriors(const Decoder& decoder, const DeviceBatch& batch,
                                       float* posteriors);

}  // namespace vitgen::cuda
