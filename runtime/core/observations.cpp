#include "runtime/core/observations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string>

#include "runtime/core/features.hpp"
#include "runtime/core/observation_scan.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

using Type = Sequence::Type;

/// Sums of larger log-likelihoods could overflow to +inf, which added to -inf is NaN.
constexpr double kMaxScore = 1e280;
/// Symbols are validated in blocks of this size, so that an ambiguity code sends only its own block
/// to the scalar path.
constexpr std::size_t kValidationBlockSize = 4096;

bool is_floating_point(Type type) { return type == Type::f32 || type == Type::f64; }
bool is_signed(Type type) { return type >= Type::i8; }
std::size_t get_element_size(Type type) {
  return type == Type::f32 ? 4 : type == Type::f64 ? 8 : 1U << (static_cast<unsigned>(type) % 4);
}

template <class T>
T load_unaligned(const void* data, std::ptrdiff_t offset) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(data) + offset, sizeof value);
  return value;
}

bool is_contiguous_and_aligned(const Sequence& sequence, std::size_t step_size) {
  return sequence.stride == static_cast<std::ptrdiff_t>(step_size) &&
         (reinterpret_cast<std::uintptr_t>(sequence.data) &
          (get_element_size(sequence.type) - 1)) == 0;
}

[[noreturn]] void throw_input_error(const InputLocation& location, std::optional<std::size_t> step,
                                    const std::string& message) {
  std::string prefix =
      location.sequence_index ? "sequence " + std::to_string(*location.sequence_index) : "";
  if (step)
    prefix += (prefix.empty() ? "step " : ", step ") + std::to_string(location.first_step + *step);
  throw Error(prefix.empty() ? message : prefix + ": " + message);
}

/// Returns the value at `step`, sign-extended if its type is signed.
std::uint64_t load_symbol(const Sequence& sequence, std::size_t step) {
  const std::size_t element_size = get_element_size(sequence.type);
  std::uint64_t value = 0;
  std::memcpy(&value, sequence.get_subsequence(step, 1).data, element_size);
  const std::uint64_t sign_bit =
      is_signed(sequence.type) ? std::uint64_t{1} << (8 * element_size - 1) : 0;
  return (value ^ sign_bit) - sign_bit;
}

/// The slow path: handles any layout and the codes of symbol sets, and locates invalid symbols.
void convert_symbols_scalar(const Decoder::Impl& decoder, const Sequence& sequence,
                            std::size_t first_step, std::size_t end_step,
                            std::byte* conversion_buffer, const InputLocation& location) {
  const std::size_t step_bytes = decoder.graph.get_step_bytes();
  const std::uint32_t symbol_count = decoder.alphabet.size();
  for (std::size_t step = first_step; step < end_step; ++step) {
    const std::uint64_t value = load_symbol(sequence, step);
    const bool has_set_flag =
        sequence.type == Type::u32 && !sequence.is_coded && value >= kSymbolSetFlag + symbol_count;
    const std::uint64_t code = has_set_flag ? value - kSymbolSetFlag : value;
    if (code >= (has_set_flag || sequence.is_coded ? decoder.graph.code_count : symbol_count)) {
      throw_input_error(
          location, step,
          "the symbol " +
              (is_signed(sequence.type) ? std::to_string(static_cast<std::int64_t>(value))
                                        : std::to_string(value)) +
              " is outside the alphabet; the model's symbols are 0 to " +
              std::to_string(symbol_count - 1));
    }
    if (conversion_buffer != nullptr)
      std::memcpy(conversion_buffer + step * step_bytes, &code, step_bytes);
  }
}

void convert_symbols(const Decoder::Impl& decoder, const Sequence& sequence,
                     std::byte* conversion_buffer, const InputLocation& location) {
  if (is_floating_point(sequence.type)) {
    throw_input_error(location, {},
                      "this model has emissions, so it reads symbols and not per-step scores");
  }
  const std::size_t element_size = get_element_size(sequence.type);
  const std::size_t step_bytes = decoder.graph.get_step_bytes();
  std::uint64_t limit = sequence.is_coded ? decoder.graph.code_count : decoder.alphabet.size();
  if (is_signed(sequence.type)) limit = std::min(limit, std::uint64_t{1} << (8 * element_size - 1));
  const bool is_contiguous = is_contiguous_and_aligned(sequence, element_size);
  for (std::size_t first_step = 0; first_step < sequence.length;
       first_step += kValidationBlockSize) {
    const std::size_t step_count = std::min(kValidationBlockSize, sequence.length - first_step);
    if (!is_contiguous ||
        copy_symbols(sequence.get_subsequence(first_step, step_count).data, element_size,
                     step_count,
                     conversion_buffer == nullptr ? conversion_buffer
                                                  : conversion_buffer + first_step * step_bytes,
                     step_bytes) >= limit) {
      convert_symbols_scalar(decoder, sequence, first_step, first_step + step_count,
                             conversion_buffer, location);
    }
  }
}

void check_column_count(const Graph& graph, const Sequence& sequence,
                        const InputLocation& location) {
  if (!is_floating_point(sequence.type)) {
    throw_input_error(
        location, {},
        "this model has no emissions, so it reads a row of log-likelihoods for each step and not "
        "symbols");
  }
  if (sequence.column_count == graph.column_count) return;
  if (sequence.column_count > graph.column_count && has_custom_score_columns(graph.score_column))
    return;
  throw_input_error(location, {},
                    "a step has " + std::to_string(sequence.column_count) +
                        " scores, but the model reads " + std::to_string(graph.column_count) +
                        "; the array must have one row for each step");
}

template <class Element>
void copy_columns(const Sequence& sequence, std::size_t column_count, double* output) {
  for (std::size_t step = 0; step < sequence.length; ++step, output += column_count) {
    const void* const row = sequence.get_subsequence(step, 1).data;
    if (sequence.column_stride == sizeof(Element)) {
      for (std::size_t i = 0; i < column_count; ++i)
        output[i] = load_unaligned<Element>(row, i * sizeof(Element));
    } else {
      for (std::size_t i = 0; i < column_count; ++i)
        output[i] = load_unaligned<Element>(row, i * sequence.column_stride);
    }
  }
}

void convert_scores(const Graph& graph, const Sequence& sequence, std::byte* conversion_buffer,
                    const InputLocation& location) {
  check_column_count(graph, sequence, location);
  auto* const output = reinterpret_cast<double*>(conversion_buffer);
  if (conversion_buffer != nullptr && sequence.type == Type::f32)
    copy_columns<float>(sequence, graph.column_count, output);
  if (conversion_buffer != nullptr && sequence.type == Type::f64)
    copy_columns<double>(sequence, graph.column_count, output);
  const double* const scores =
      conversion_buffer != nullptr ? output : static_cast<const double*>(sequence.data);
  if (are_scores_within_limit(scores, sequence.length * graph.column_count, kMaxScore)) return;
  const double* const end = scores + sequence.length * graph.column_count;
  const double* const invalid_score =
      std::find_if(scores, end, [](double x) { return !(x <= kMaxScore); });

  const auto index = static_cast<std::size_t>(invalid_score - scores);
  throw_input_error(location, index / graph.column_count,
                    "the score in column " + std::to_string(index % graph.column_count) + " is " +
                        (std::isnan(*invalid_score) ? "NaN" : format_number(*invalid_score)) +
                        "; a log-likelihood is -inf or a number up to 1e280");
}

void copy_features(const Sequence& sequence, std::size_t feature_count, double* output) {
  // In the order of Sequence::Type.
  constexpr std::array kCopyFunctions{copy_columns<std::uint8_t>,  copy_columns<std::uint16_t>,
                                      copy_columns<std::uint32_t>, copy_columns<std::uint64_t>,
                                      copy_columns<std::int8_t>,   copy_columns<std::int16_t>,
                                      copy_columns<std::int32_t>,  copy_columns<std::int64_t>,
                                      copy_columns<float>,         copy_columns<double>};
  kCopyFunctions[static_cast<std::size_t>(sequence.type)](sequence, feature_count, output);
}

void convert_features(const Decoder::Impl& decoder, const Sequence& sequence,
                      std::byte* conversion_buffer, const InputLocation& location) {
  const std::size_t feature_count = decoder.graph.column_count;
  // A range of integers has no columns, and is one feature.
  const std::size_t column_count = std::max<std::size_t>(sequence.column_count, 1);
  if (column_count != feature_count && sequence.length > 0) {
    throw_input_error(location, {},
                      "a step has " + std::to_string(column_count) +
                          " features, but the model has " + std::to_string(feature_count) +
                          "; the array must have one row for each step");
  }
  auto* const output = reinterpret_cast<double*>(conversion_buffer);
  if (output != nullptr) copy_features(sequence, feature_count, output);
  const std::span features(output != nullptr ? output : static_cast<const double*>(sequence.data),
                           sequence.length * feature_count);
  const DistributionType type = decoder.graph.distribution.type;
  const std::optional<std::size_t> index = find_invalid_feature(type, features);
  if (!index) return;
  const std::size_t feature = *index % feature_count;
  const auto names = decoder.names.features;
  throw_input_error(location, *index / feature_count,
                    "feature " +
                        (names.empty() ? std::to_string(feature) : quote_text(names[feature])) +
                        " is " + format_number(features[*index]) + "; expected " +
                        describe_valid_features(type) + ", or NaN if it is missing");
}

}  // namespace

std::size_t get_conversion_buffer_size(const Graph& graph, const Sequence& sequence) {
  const std::size_t step_size = graph.get_step_bytes();
  const bool has_native_type =
      graph.code_count == 0 ? sequence.type == Type::f64 && sequence.column_stride == sizeof(double)
                            : get_element_size(sequence.type) == step_size &&
                                  (sequence.type != Type::u32 || sequence.is_coded);
  return has_native_type && is_contiguous_and_aligned(sequence, step_size)
             ? 0
             : sequence.length * step_size;
}

const std::byte* convert_observations(const Decoder::Impl& decoder, const Sequence& sequence,
                                      std::byte* conversion_buffer, const InputLocation& location) {
  if (get_conversion_buffer_size(decoder.graph, sequence) == 0) conversion_buffer = nullptr;
  if (!decoder.graph.distribution.empty()) {
    convert_features(decoder, sequence, conversion_buffer, location);
  } else if (decoder.graph.code_count == 0) {
    convert_scores(decoder.graph, sequence, conversion_buffer, location);
  } else {
    convert_symbols(decoder, sequence, conversion_buffer, location);
  }
  return conversion_buffer != nullptr ? conversion_buffer
                                      : static_cast<const std::byte*>(sequence.data);
}

}  // namespace vitgen
