// The functions that vitgen.spark calls on its executors. They exchange packed steps: validated
// observations in a byte array, in the layout that runners read.
#include "vitgen/distributed_chunks.hpp"

#include <fmt/format.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "python/src/bindings.hpp"
#include "python/src/numpy.hpp"
#include "python/src/sequence_views.hpp"
#include "runtime/core/observations.hpp"
#include "runtime/io/readers.hpp"

namespace vitgen::python {
namespace {

using Bytes = NumpyVector<std::uint8_t>;
using Strings = std::vector<std::string>;

std::size_t get_step_bytes(const DecoderBinding& binding) {
  return binding.decoder.get_graph().get_step_bytes();
}

Sequence view_packed_steps(const DecoderBinding& binding, const Bytes& steps) {
  const auto bytes = std::as_bytes(steps.get_span());
  return binding.encoding.create_sequence_view(bytes.data(), bytes.size() / get_step_bytes(binding))
      .view_as_codes();
}

/// Appends the steps of the sequence `object` to `packed`, and returns the step count.
std::size_t append_packed_steps(const DecoderBinding& binding, nb::handle object,
                                std::vector<std::uint8_t>& packed) {
  const SequenceViews views(binding, object);
  const Sequence& sequence = views.get_sequences()[0];
  if (sequence.length == 0) return 0;
  const std::size_t byte_offset = packed.size();
  packed.resize(byte_offset + sequence.length * get_step_bytes(binding));
  auto* const destination = reinterpret_cast<std::byte*>(&packed[byte_offset]);
  const std::byte* const steps =
      convert_observations(*binding.decoder.get_impl(), sequence, destination, {});
  if (steps != destination) std::memcpy(destination, steps, packed.size() - byte_offset);
  return sequence.length;
}

nb::tuple pack_sequences(const DecoderBinding& binding, const nb::list& sequences,
                         const Strings& names, const std::vector<std::int64_t>& offsets) {
  std::vector<std::uint8_t> packed;
  std::vector<std::size_t> lengths;
  try {
    for (const nb::handle sequence : sequences)
      lengths.push_back(append_packed_steps(binding, sequence, packed));
  } catch (const Error& error) {
    const std::int64_t offset = offsets.at(lengths.size());
    throw Error(fmt::format("sequence '{}'{}: {}", names.at(lengths.size()),
                            offset == 0 ? "" : fmt::format(", in the chunk at offset {}", offset),
                            error.what()));
  }
  return nb::make_tuple(Bytes(packed).array, NumpyVector<std::int64_t>(lengths).array);
}

nb::tuple read_fasta(const DecoderBinding& binding, const nb::bytes& text,
                     const std::string& source, std::uint64_t first_record_index) {
  const auto records =
      open_record_reader(ByteSource::open_memory(source, {text.c_str(), text.size()}),
                         binding.encoding, InputFormat::fasta);
  records->set_first_record_index(first_record_index);
  // A symbol takes at least one byte of `text`, so a single read consumes a complete record.
  const Bytes packed((text.size() + 1) * get_step_bytes(binding));
  std::span<std::uint8_t> free_space = packed.get_span();
  Strings names;
  std::vector<std::size_t> lengths;
  while (records->advance_to_next_record()) {
    names.push_back(records->get_name());
    lengths.push_back(
        records->read_steps(free_space.data(), free_space.size() / get_step_bytes(binding)));
    free_space = free_space.subspan(lengths.back() * get_step_bytes(binding));
  }
  return nb::make_tuple(names,
                        packed.array[nb::slice(packed.get_span().size() - free_space.size())],
                        NumpyVector<std::int64_t>(lengths).array);
}

nb::tuple decode_packed_steps(const DecoderBinding& binding, nb::handle steps, nb::handle lengths) {
  return decode_sequences(binding.decoder,
                          split_by_lengths(view_packed_steps(binding, Bytes(steps)), lengths));
}

nb::bytes compute_chunk_transfer(const DecoderBinding& binding, nb::handle steps, bool is_first) {
  const Bytes packed(steps);
  const Sequence chunk = view_packed_steps(binding, packed);
  const std::string bytes = serialize_transfer(
      call_without_gil([&] { return map_chunk(binding.decoder, chunk, is_first); }));
  return nb::bytes(bytes.data(), bytes.size());
}

std::pair<double, std::vector<State>> connect_serialized_chunks(
    const DecoderBinding& binding, const std::vector<nb::bytes>& chunks) {
  std::vector<TransferMatrix> transfers;
  transfers.reserve(chunks.size());
  for (const nb::bytes& bytes : chunks)
    transfers.push_back(parse_transfer({bytes.c_str(), bytes.size()}));
  const ChunkConnection connection =
      call_without_gil([&] { return connect_chunks(binding.decoder.get_graph(), transfers); });
  return {connection.log_prob, connection.final_states};
}

nb::object trace_packed_chunk(const DecoderBinding& binding, nb::handle steps,
                              std::int32_t previous_state, std::int32_t final_state) {
  const Bytes packed(steps);
  const Sequence chunk = view_packed_steps(binding, packed);
  const std::vector<State> path = call_without_gil(
      [&] { return trace_chunk(binding.decoder, chunk, previous_state, final_state); });
  return NumpyVector<std::int32_t>(path).array;
}

}  // namespace

void bind_chunks(nb::class_<DecoderBinding>& decoder) {
  decoder.def_prop_ro("step_bytes", &get_step_bytes)
      .def("pack_sequences", &pack_sequences)
      .def("read_fasta", &read_fasta)
      .def("decode_packed_steps", &decode_packed_steps)
      .def("map_chunk", &compute_chunk_transfer)
      .def("connect_chunks", &connect_serialized_chunks)
      .def("trace_chunk", &trace_packed_chunk);
}

}  // namespace vitgen::python
