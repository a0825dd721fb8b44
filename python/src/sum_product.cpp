// The Decoder methods that sum over paths: likelihoods, posteriors and posterior decoding.
#include <cstdint>
#include <span>
#include <vector>

#include "python/src/batch_outputs.hpp"
#include "python/src/bindings.hpp"
#include "python/src/numpy.hpp"
#include "python/src/sequence_views.hpp"

namespace vitgen::python {
namespace {

/// Runs forward-backward into `outputs`, whose `results` it supplies. Returns the log-likelihoods.
nb::object run_forward_backward(const DecoderBinding& binding, std::span<const Sequence> sequences,
                                PosteriorOutputs outputs) {
  std::vector<Result> results(sequences.size());
  outputs.results = results;
  call_without_gil([&] { binding.decoder.run_forward_backward(sequences, outputs); });
  return collect_log_probs(results);
}

nb::object compute_log_likelihoods(const DecoderBinding& binding, const SequenceViews& views) {
  return run_forward_backward(binding, views.get_sequences(), {});
}

/// Returns the log-likelihoods, the flattened posteriors, and each sequence's first step in them.
nb::tuple compute_posteriors(const DecoderBinding& binding, const SequenceViews& views) {
  const StepArray<double> posteriors(views.get_sequences(),
                                     binding.decoder.get_graph().state_count);
  return nb::make_tuple(
      run_forward_backward(binding, views.get_sequences(), {.posteriors = posteriors.pointers}),
      posteriors.values.array, posteriors.offsets.array);
}

nb::tuple decode_posterior(const DecoderBinding& binding, const SequenceViews& views) {
  const StepArray<std::int32_t, State> paths(views.get_sequences(), 1);
  return nb::make_tuple(
      run_forward_backward(binding, views.get_sequences(), {.paths = paths.pointers}),
      paths.values.array, paths.offsets.array);
}

/// Binds `Function` for one sequence as `name`, and for a batch as `batch_name`. Both return the
/// results of a batch.
template <auto Function>
void bind_method_pair(nb::class_<DecoderBinding>& decoder, const char* name,
                      const char* batch_name) {
  decoder.def(
      name,
      [](const DecoderBinding& binding, nb::handle sequence) {
        return Function(binding, SequenceViews(binding, sequence));
      },
      nb::arg().none());
  decoder.def(
      batch_name,
      [](const DecoderBinding& binding, nb::handle sequences, nb::handle lengths) {
        return Function(binding, SequenceViews(binding, sequences, lengths));
      },
      nb::arg().none(), nb::arg().none());
}

}  // namespace

void bind_sum_product(nb::class_<DecoderBinding>& decoder) {
  bind_method_pair<compute_log_likelihoods>(decoder, "compute_log_likelihood",
                                            "compute_log_likelihood_batch");
  bind_method_pair<compute_posteriors>(decoder, "compute_posteriors", "compute_posteriors_batch");
  bind_method_pair<decode_posterior>(decoder, "decode_posterior", "decode_posterior_batch");
}

}  // namespace vitgen::python
