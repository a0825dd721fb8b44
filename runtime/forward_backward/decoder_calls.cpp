// The sum-product members of Decoder.
#include <algorithm>
#include <string>
#include <utility>

#include "runtime/forward_backward/forward_backward.hpp"
#include "runtime/forward_backward/runner_batch.hpp"
#include "vitgen/decoder.hpp"

namespace vitgen {
namespace {

/// Returns one Output for each sequence, whose `member` has `elements_per_step` elements per step
/// and is written through `buffers`.
template <class Output, class Element>
std::vector<Output> collect_outputs(const Decoder& decoder, std::span<const Sequence> batch,
                                    std::vector<Element> Output::* member,
                                    std::size_t elements_per_step,
                                    std::span<Element* const> PosteriorOutputs::* buffers) {
  std::vector<Output> outputs(batch.size());
  std::vector<Element*> pointers(batch.size());
  for (std::size_t index = 0; index < batch.size(); ++index) {
    (outputs[index].*member).resize(batch[index].length * elements_per_step);
    pointers[index] = (outputs[index].*member).data();
  }
  std::vector<Result> results(batch.size());
  PosteriorOutputs arguments{.results = results};
  arguments.*buffers = pointers;
  decoder.run_forward_backward(batch, arguments);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    static_cast<Result&>(outputs[index]) = results[index];
    if (results[index].died_at) outputs[index].*member = {};
  }
  return outputs;
}

}  // namespace

void Decoder::run_forward_backward(std::span<const Sequence> batch,
                                   const PosteriorOutputs& outputs) const {
  if (outputs.results.size() != batch.size() ||
      (!outputs.posteriors.empty() && outputs.posteriors.size() != batch.size()) ||
      (!outputs.paths.empty() && outputs.paths.size() != batch.size())) {
    throw Error("the sizes of outputs.results, posteriors or paths do not match the batch size " +
                std::to_string(batch.size()));
  }
  if (outputs.paths.empty() && impl_->runner->supports_sum_product(!outputs.posteriors.empty())) {
    run_batch_on_runner(*impl_, batch, outputs);
  } else {
    get_forward_backward(*impl_).run_batch(batch, outputs);
  }
}

Result Decoder::stream_posteriors(Sequence sequence, const PosteriorSink& sink) const {
  return get_forward_backward(*impl_).stream_posteriors({.observations = sequence}, sink);
}

Result stream_posteriors(const Decoder& decoder, std::size_t length,
                         const ObservationSource& source, const PosteriorSink& sink) {
  Window window{.observations = {}, .source = &source};
  window.observations.length = length;
  window.observations.stride = 0;
  return get_forward_backward(*decoder.get_impl()).stream_posteriors(window, sink);
}

double Decoder::compute_log_likelihood(Sequence sequence) const {
  return compute_log_likelihood_batch({&sequence, 1}).front();
}

Posteriors Decoder::compute_posteriors(Sequence sequence) const {
  return std::move(compute_posteriors_batch({&sequence, 1}).front());
}

Decoding Decoder::decode_posterior(Sequence sequence) const {
  return std::move(decode_posterior_batch({&sequence, 1}).front());
}

std::vector<double> Decoder::compute_log_likelihood_batch(std::span<const Sequence> batch) const {
  std::vector<Result> results(batch.size());
  run_forward_backward(batch, {.results = results});
  std::vector<double> log_likelihoods(batch.size());
  std::ranges::transform(results, log_likelihoods.begin(), &Result::log_prob);
  return log_likelihoods;
}

std::vector<Posteriors> Decoder::compute_posteriors_batch(std::span<const Sequence> batch) const {
  return collect_outputs(*this, batch, &Posteriors::probabilities, get_graph().state_count,
                         &PosteriorOutputs::posteriors);
}

std::vector<Decoding> Decoder::decode_posterior_batch(std::span<const Sequence> batch) const {
  return collect_outputs(*this, batch, &Decoding::path, 1, &PosteriorOutputs::paths);
}

}  // namespace vitgen
