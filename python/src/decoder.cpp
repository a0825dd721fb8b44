#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "python/src/batch_outputs.hpp"
#include "python/src/bindings.hpp"
#include "python/src/device_arrays.hpp"
#include "python/src/numpy.hpp"
#include "python/src/sequence_views.hpp"
#include "runtime/core/observation_codes.hpp"
#include "runtime/core/observations.hpp"

namespace vitgen::python {
namespace {

void run_decoder(const Decoder& decoder, std::span<const Sequence> sequences,
                 const Outputs& outputs) {
  const nb::gil_scoped_release gil_release;
  decoder.run(sequences, outputs);
}

void run_decoder(const DecoderBinding& binding, const SequenceViews& views,
                 const Outputs& outputs) {
  run_decoder(binding.decoder, views.get_sequences(), outputs);
}

/// Reinterprets an int32 array as states. kNoState appears as -1 in Python.
State* get_state_pointer(const NumpyVector<std::int32_t>& path) {
  return reinterpret_cast<State*>(path.get_span().data());
}

nb::object encode_sequence(const DecoderBinding& binding, nb::handle sequence) {
  const Symbol alphabet_size = binding.decoder.alphabet().size();
  if (alphabet_size == 0) throw Error("encode needs a model with an alphabet");
  const SequenceViews views(binding, sequence);
  const Sequence& view = views.get_sequences()[0];
  const std::size_t step_bytes = binding.decoder.get_graph().get_step_bytes();
  std::vector<std::byte> buffer(get_conversion_buffer_size(binding.decoder.get_graph(), view));
  const std::byte* const steps =
      convert_observations(*binding.decoder.get_impl(), view, buffer.data(), {});
  const NumpyVector<std::uint32_t> codes(view.length);
  for (std::size_t step = 0; std::uint32_t& code : codes.get_span()) {
    code = load_observation_code(steps, step_bytes, step++);
    code |= code < alphabet_size ? 0 : kSymbolSetFlag;
  }
  return codes.array;
}

double score_sequence(const DecoderBinding& binding, nb::handle sequence) {
  Result result;
  run_decoder(binding, SequenceViews(binding, sequence), {.results = {&result, 1}});
  return result.log_prob;
}

nb::tuple decode_sequence(const DecoderBinding& binding, nb::handle sequence) {
  const SequenceViews views(binding, sequence);
  const NumpyVector<std::int32_t> path(views.get_sequences()[0].length);
  State* const states = get_state_pointer(path);
  Result result;
  run_decoder(binding, views, {.results = {&result, 1}, .paths = {&states, 1}});
  return nb::make_tuple(result.log_prob,
                        result.died_at ? NumpyVector<std::int32_t>(0).array : path.array);
}

nb::object compute_final_costs(const DecoderBinding& binding, nb::handle sequence) {
  const NumpyVector<double> row(binding.decoder.get_graph().state_count);
  Result result;
  run_decoder(binding, SequenceViews(binding, sequence),
              {.results = {&result, 1}, .costs = row.get_span()});
  return row.array;
}

std::optional<std::uint64_t> find_impossible_step(const DecoderBinding& binding,
                                                  nb::handle sequence) {
  Result result;
  run_decoder(binding, SequenceViews(binding, sequence), {.results = {&result, 1}});
  return result.died_at;
}

nb::object score_batch(const DecoderBinding& binding, nb::handle sequences, nb::handle lengths) {
  const SequenceViews views(binding, sequences, lengths);
  std::vector<Result> results(views.get_sequences().size());
  run_decoder(binding, views, {.results = results});
  return collect_log_probs(results);
}

nb::tuple decode_batch(const DecoderBinding& binding, nb::handle sequences, nb::handle lengths) {
  return decode_sequences(binding.decoder,
                          SequenceViews(binding, sequences, lengths).get_sequences());
}

void construct_decoder(DecoderBinding* self, const Model& model, nb::object converter,
                       const nb::dict& options) {
  const auto remaining_options = nb::cast<nb::dict>(options.attr("copy")());
  const InputArguments input_arguments = extract_input_arguments(remaining_options);
  const EngineOptions engine_options = parse_engine_options(remaining_options);
  new (self) DecoderBinding(call_without_gil([&] { return make_decoder(model, engine_options); }),
                            std::move(converter), input_arguments);
}

}  // namespace

nb::tuple decode_sequences(const Decoder& decoder, std::span<const Sequence> sequences) {
  const StepArray<std::int32_t, State> paths(sequences, 1);
  std::vector<Result> results(sequences.size());
  run_decoder(decoder, sequences, {.results = results, .paths = paths.pointers});
  return nb::make_tuple(collect_log_probs(results), paths.values.array, paths.offsets.array);
}

void bind_decoder(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<DecoderBinding> decoder(module, "Decoder");
  bind_device_arrays(decoder);
  bind_chunks(decoder);
  bind_bed(decoder);
  bind_sum_product(decoder);
  decoder.def("__init__", &construct_decoder)
      .def_prop_ro("reads_integers_as_indices",
                   [](const DecoderBinding& binding) {
                     return binding.integer_reading == IntegerReading::index;
                   })
      .def("encode", &encode_sequence, nb::arg().none())
      .def("score", &score_sequence, nb::arg().none())
      .def("decode", &decode_sequence, nb::arg().none())
      .def("costs", &compute_final_costs, nb::arg().none())
      .def("find_impossible_step", &find_impossible_step)
      .def("score_batch", &score_batch, "sequences"_a.none(), "lengths"_a.none())
      .def("decode_batch", &decode_batch, "sequences"_a.none(), "lengths"_a.none());
}

}  // namespace vitgen::python
