#include "python/src/sequence_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "python/src/numpy.hpp"
#include "python/src/symbol_encoding.hpp"

namespace vitgen::python {
namespace {

/// Subclasses are excluded here and below, because they may carry a mask or labels.
bool is_plain_list(nb::handle value) {
  return PyList_CheckExact(value.ptr()) || PyTuple_CheckExact(value.ptr());
}

std::span<PyObject* const> get_items(nb::handle plain_list) {
  return {PySequence_Fast_ITEMS(plain_list.ptr()),
          static_cast<std::size_t>(PySequence_Fast_GET_SIZE(plain_list.ptr()))};
}

/// Whether `lengths` is a plain list of small ints or a one-dimensional integer array.
bool has_canonical_lengths(nb::handle lengths) {
  if (PyArray_CheckExact(lengths.ptr()))
    return PyArray_NDIM(cast_to_array(lengths)) == 1 && PyArray_ISINTEGER(cast_to_array(lengths));
  return is_plain_list(lengths) && std::ranges::all_of(get_items(lengths), [](nb::handle item) {
           std::int64_t length = 0;
           return PyLong_CheckExact(item.ptr()) && nb::try_cast(item, length);
         });
}

/// Whether `sequences` is an array of numbers whose shape proves that it is not padded.
bool is_concatenated_array(nb::handle sequences, std::size_t column_count,
                           std::size_t sequence_count) {
  if (!PyArray_CheckExact(sequences.ptr())) return false;
  PyArrayObject* const array = cast_to_array(sequences);
  if (!PyArray_ISNUMBER(array)) return false;
  if (PyArray_NDIM(array) != 2) return PyArray_NDIM(array) == 1;
  return column_count > 1 || std::cmp_not_equal(PyArray_DIM(array, 0), sequence_count);
}

/// Returns the element type of `array`, if the runtime can read it in place.
std::optional<Sequence::Type> get_element_type(PyArrayObject* array) {
  if (!PyArray_ISBEHAVED_RO(array)) return std::nullopt;
  if (PyArray_TYPE(array) == NPY_FLOAT64) return Sequence::Type::f64;
  if (PyArray_TYPE(array) == NPY_FLOAT32) return Sequence::Type::f32;
  if (!PyArray_ISINTEGER(array) && !PyArray_ISBOOL(array)) return std::nullopt;
  const int log2_item_size = std::countr_zero(static_cast<unsigned>(PyArray_ITEMSIZE(array)));
  const auto byte_type = PyArray_ISSIGNED(array) ? Sequence::Type::i8 : Sequence::Type::u8;
  return static_cast<Sequence::Type>(static_cast<int>(byte_type) + log2_item_size);
}

bool is_floating_point(Sequence::Type type) {
  return type == Sequence::Type::f32 || type == Sequence::Type::f64;
}

Sequence create_array_view(PyArrayObject* array, Sequence::Type type) {
  Sequence result;
  result.data = PyArray_DATA(array);
  result.length = PyArray_DIM(array, 0);
  result.type = type;
  result.stride = PyArray_STRIDE(array, 0);
  return result;
}

/// Calls a method of the binding's InputConverter, and rethrows a vitgen.Error as a C++ Error.
template <class... Arguments>
nb::object call_converter(const DecoderBinding& binding, const char* method,
                          Arguments... arguments) {
  try {
    return binding.converter.attr(method)(arguments...);
  } catch (const nb::python_error& error) {
    if (!error.matches(nb::module_::import_("vitgen._core").attr("Error"))) throw;
    throw Error(nb::str(error.value()).c_str());
  }
}

/// Returns `function()`, and prefixes the message of any Error with the sequence's index.
template <class Function>
auto call_for_sequence(std::size_t sequence_index, const Function& function) {
  try {
    return function();
  } catch (const Error& error) {
    throw Error(fmt::format("sequence {}: {}", sequence_index, error.what()));
  }
}

}  // namespace

SequenceViews::SequenceViews(const DecoderBinding& binding, nb::handle sequence)
    : binding_(&binding) {
  add_sequence(sequence);
  resolve_numbers();
}

SequenceViews::SequenceViews(const DecoderBinding& binding, nb::handle sequences,
                             nb::handle lengths)
    : binding_(&binding) {
  nb::object batch;
  const bool is_canonical =
      !binding.has_scorer &&
      (lengths.is_none()
           ? is_plain_list(sequences)
           : has_canonical_lengths(lengths) &&
                 is_concatenated_array(sequences, binding.decoder.get_graph().column_count,
                                       nb::len(lengths)));
  if (!is_canonical) {
    batch = call_converter(binding, "convert_batch", sequences, lengths);
    sequences = PyTuple_GET_ITEM(batch.ptr(), 0);
    lengths = PyTuple_GET_ITEM(batch.ptr(), 1);
  }
  if (!lengths.is_none()) {
    if (!try_add_canonical(sequences, !is_canonical)) add_sequence(sequences);
    resolve_numbers();
    sequences_ = split_by_lengths(sequences_[0], lengths);
    return;
  }
  sequences_.reserve(nb::len_hint(sequences));
  arrays_.reserve(sequences_.capacity());
  for (const nb::handle sequence : sequences)
    call_for_sequence(sequences_.size(), [&] { add_sequence(sequence); });
  resolve_numbers();
}

void SequenceViews::add_sequence(nb::handle sequence) {
  if (!binding_->has_scorer && try_add_canonical(sequence, false)) return;
  if (!try_add_canonical(call_converter(*binding_, "convert_sequence", sequence), true))
    throw std::logic_error("InputConverter.convert_sequence returned a non-canonical sequence");
}

bool SequenceViews::try_add_canonical(nb::handle sequence, bool is_converted) {
  if (binding_->decoder.get_graph().code_count == 0) {
    return PyArray_CheckExact(sequence.ptr())
               ? try_add_matrix(sequence, is_converted)
               : is_plain_list(sequence) && try_add_nested_list(sequence);
  }
  if (PyArray_CheckExact(sequence.ptr()) || sequence.type().is(binding_->index_array_type))
    return try_add_symbol_array(sequence);
  if (!is_text(sequence)) return is_plain_list(sequence) && try_add_list(sequence);
  add_text(sequence);
  return true;
}

bool SequenceViews::try_add_matrix(nb::handle array, bool is_converted) {
  PyArrayObject* const matrix = cast_to_array(array);
  const std::optional<Sequence::Type> type = get_element_type(matrix);
  if (!type || !is_floating_point(*type) || PyArray_NDIM(matrix) != 2) return false;
  Sequence view = create_array_view(matrix, *type);
  view.column_count = PyArray_DIM(matrix, 1);
  view.column_stride = PyArray_STRIDE(matrix, 1);
  if (!is_converted && view.column_count != binding_->decoder.get_graph().column_count)
    return false;
  arrays_.push_back(nb::borrow(array));
  sequences_.push_back(view);
  return true;
}

bool SequenceViews::try_add_nested_list(nb::handle list) {
  const std::size_t column_count = binding_->decoder.get_graph().column_count;
  std::vector<double> numbers;
  for (const nb::handle row : get_items(list)) {
    if (!is_plain_list(row) || get_items(row).size() != column_count) return false;
    for (const nb::handle item : get_items(row)) {
      const std::optional<double> number = parse_number_object(item);
      if (!number) return false;
      numbers.push_back(*number);
    }
  }
  sequences_.emplace_back(numbers_.emplace_back(std::move(numbers)).data(), get_items(list).size(),
                          column_count);
  return true;
}

bool SequenceViews::try_add_symbol_array(nb::handle array) {
  PyArrayObject* const vector = cast_to_array(array);
  const std::optional<Sequence::Type> type = get_element_type(vector);
  const bool is_column = PyArray_NDIM(vector) == 2 && PyArray_DIM(vector, 1) == 1;
  if (!type || (PyArray_NDIM(vector) != 1 && !is_column)) return false;
  arrays_.push_back(nb::borrow(array));
  add_numbers(create_array_view(vector, *type),
              PyArray_CheckExact(array.ptr()) ? binding_->integer_reading : IntegerReading::index);
  return true;
}

bool SequenceViews::try_add_list(nb::handle list) {
  const std::span items = get_items(list);
  std::vector<double> numbers;
  for (const nb::handle item : items) {
    const std::optional<double> number = is_text(item) ? std::nullopt : parse_number_object(item);
    if (!number) break;
    numbers.reserve(items.size());
    numbers.push_back(*number);
  }
  if (numbers.size() == items.size()) {
    add_numbers({numbers_.emplace_back(std::move(numbers)).data(), items.size(), 1},
                binding_->integer_reading);
    return true;
  }
  if (!is_text(items[numbers.size()])) return false;
  std::optional<std::vector<Symbol>> codes = encode_tokens(*binding_, items);
  if (!codes) return false;
  sequences_.push_back(Sequence(codes_.emplace_back(*std::move(codes))).view_as_codes());
  return true;
}

void SequenceViews::add_text(nb::handle text) {
  std::optional<std::vector<std::uint8_t>> letters = translate_letters(*binding_, text);
  const Sequence codes = letters ? Sequence(byte_codes_.emplace_back(*std::move(letters)))
                                 : Sequence(codes_.emplace_back(encode_text(*binding_, text)));
  sequences_.push_back(codes.view_as_codes());
}

void SequenceViews::add_numbers(const Sequence& numbers, IntegerReading reading) {
  if (reading == IntegerReading::automatic) deferred_indices_.push_back(sequences_.size());
  sequences_.push_back(reading == IntegerReading::automatic ? numbers
                                                            : interpret_numbers(numbers, reading));
}

Sequence SequenceViews::interpret_numbers(const Sequence& numbers, IntegerReading reading) {
  if (reading == IntegerReading::index && !is_floating_point(numbers.type)) return numbers;
  return Sequence(codes_.emplace_back(encode_numbers(*binding_, numbers, reading))).view_as_codes();
}

void SequenceViews::resolve_numbers() {
  if (deferred_indices_.empty()) return;
  std::vector<Sequence> deferred;
  deferred.reserve(deferred_indices_.size());
  for (const std::size_t index : deferred_indices_) deferred.push_back(sequences_[index]);
  const IntegerReading reading = infer_integer_reading(*binding_, deferred);
  for (const std::size_t index : deferred_indices_) {
    const auto interpret = [&] { return interpret_numbers(sequences_[index], reading); };
    sequences_[index] = sequences_.size() == 1 ? interpret() : call_for_sequence(index, interpret);
  }
}

std::vector<Sequence> split_by_lengths(const Sequence& concatenated, nb::handle lengths) {
  const NumpyVector<std::int64_t> counts(lengths);
  std::vector<Sequence> subsequences;
  subsequences.reserve(counts.get_span().size());
  std::size_t offset = 0;
  for (const std::int64_t count : counts.get_span()) {
    if (count < 0) throw Error(fmt::format("lengths[{}] is negative", subsequences.size()));
    if (static_cast<std::size_t>(count) > concatenated.length - offset) {
      throw Error(
          fmt::format("the sum of lengths exceeds the input's {} steps", concatenated.length));
    }
    subsequences.push_back(concatenated.get_subsequence(offset, count));
    offset += count;
  }
  if (offset != concatenated.length) {
    throw Error(fmt::format("the sum of lengths is {}, but the input has {} steps", offset,
                            concatenated.length));
  }
  return subsequences;
}

}  // namespace vitgen::python
