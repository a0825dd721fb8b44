// vitgen/_device.py validates the shapes and allocates the outputs.
#include "python/src/device_arrays.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "python/src/bindings.hpp"
#include "python/src/numpy.hpp"
#include "runtime/support/assert.hpp"
#include "vitgen/device_arrays.hpp"

namespace vitgen::python {
namespace {

using cuda::ElementType;
using InputTensor = nb::ndarray<nb::ro>;
/// JAX exports every array as read-only, including the new one that receives the results.
using OutputTensor = nb::ndarray<nb::ro, nb::c_contig>;

ElementType get_element_type(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(type.code);
  if (type.lanes == 1 && type.bits >= 8 && type.bits <= 64) {
    const int size_index = std::countr_zero(type.bits) - 3;
    if (code == Code::UInt) return static_cast<ElementType>(size_index);
    if (code == Code::Int)
      return static_cast<ElementType>(static_cast<int>(ElementType::i8) + size_index);
    if (code == Code::Bfloat && type.bits == 16) return ElementType::bf16;
    if (code == Code::Float && type.bits >= 16)
      return type.bits == 16   ? ElementType::f16
             : type.bits == 32 ? ElementType::f32
                               : ElementType::f64;
  }
  throw Error("a device array must hold integers, float16, bfloat16, float32 or float64");
}

/// The axes of `input` are the sequence if `is_padded`, the step, and the column for scores.
cuda::DeviceBatch describe_batch(const InputTensor& input, std::span<const std::size_t> lengths,
                                 bool is_padded) {
  const std::size_t step_axis = is_padded ? 1 : 0;
  VITGEN_ASSERT(input.ndim() == step_axis + 1 || input.ndim() == step_axis + 2);
  const bool has_columns = input.ndim() == step_axis + 2;
  return {.data = input.data(),
          .type = get_element_type(input.dtype()),
          .lengths = lengths,
          .column_count = has_columns ? input.shape(step_axis + 1) : 0,
          .padded_length = is_padded ? input.shape(1) : 0,
          .strides = cuda::DeviceStrides{input.stride(0), input.stride(step_axis),
                                         has_columns ? input.stride(step_axis + 1) : 0}};
}

std::vector<double> run_algorithm(const Decoder& decoder, const cuda::DeviceBatch& batch,
                                  bool is_sum_product, const OutputTensor& output) {
  void* const data = output.is_valid() ? const_cast<void*>(output.data()) : nullptr;
  if (!is_sum_product) return cuda::decode_batch(decoder, batch, static_cast<std::int32_t*>(data));
  if (data == nullptr) return cuda::compute_log_likelihood(decoder, batch);
  return output.itemsize() == sizeof(float)
             ? cuda::compute_posteriors(decoder, batch, static_cast<float*>(data))
             : cuda::compute_posteriors(decoder, batch, static_cast<double*>(data));
}

/// The producers of both tensors have ordered their work before the default stream.
nb::object run_on_device(const DecoderBinding& binding, const InputTensor& input,
                         nb::handle lengths, bool is_padded, bool is_sum_product,
                         const OutputTensor& output) {
  const NumpyVector<std::int64_t> length_array(lengths);
  const std::vector<std::size_t> step_counts(length_array.get_span().begin(),
                                             length_array.get_span().end());
  const cuda::DeviceBatch batch = describe_batch(input, step_counts, is_padded);
  const std::vector<double> log_probs = call_without_gil(
      [&] { return run_algorithm(binding.decoder, batch, is_sum_product, output); });
  const NumpyVector<double> result(log_probs.size());
  std::ranges::copy(log_probs, result.get_span().begin());
  return result.array;
}

}  // namespace

void bind_device_arrays(nb::class_<DecoderBinding>& decoder) {
  decoder.def("run_on_device", &run_on_device, nb::arg().noconvert(), nb::arg(), nb::arg(),
              nb::arg(), nb::arg().noconvert().none());
}

}  // namespace vitgen::python
