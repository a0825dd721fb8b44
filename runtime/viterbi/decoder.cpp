#include "vitgen/decoder.hpp"

#include <algorithm>

#include "runtime/cpu/kernel_source.hpp"
#include "runtime/viterbi/batch.hpp"
#include "runtime/viterbi/stream_impl.hpp"

namespace vitgen {

Decoder::Decoder(const CompiledModel& model, const Options& options)
    : Decoder(
          model.make_runner != nullptr ? model.make_runner(model, options)
                                       : make_cpu_runner(model, options),
          model.names, nullptr, options,
          model.make_runner != nullptr ? nullptr : make_embedded_kernel_source(model, options)) {}

Decoder::Decoder(std::shared_ptr<const Runner> runner, Names names,
                 std::shared_ptr<const void> owner, const Options& options,
                 std::shared_ptr<const KernelSource> kernels) {
  const Graph& runner_graph = runner->get_graph();
  // NOLINTNEXTLINE(modernize-make-shared): Impl is an aggregate that cannot be moved
  impl_.reset(new Impl{std::move(owner), std::move(runner), runner_graph, names,
                       Alphabet(names.alphabet), options, std::move(kernels)});
}

std::vector<Symbol> Decoder::encode(std::string_view text) const {
  std::vector<Symbol> codes = alphabet().encode_text(text);
  const Symbol symbol_count = alphabet().size();
  for (Symbol& code : codes) code |= code < symbol_count ? 0 : kSymbolSetFlag;
  return codes;
}

void Decoder::run(std::span<const Sequence> batch, const Outputs& outputs) const {
  if (outputs.results.size() != batch.size() ||
      (!outputs.paths.empty() && outputs.paths.size() != batch.size()) ||
      (!outputs.costs.empty() && outputs.costs.size() != batch.size() * get_graph().state_count)) {
    throw Error("the sizes of outputs.results, paths or costs do not match the batch size " +
                std::to_string(batch.size()));
  }
  run_batch(impl_, batch, outputs);
}

double Decoder::score(Sequence sequence) const {
  Result result;
  run({&sequence, 1}, {.results = {&result, 1}});
  return result.log_prob;
}

Decoding Decoder::decode(Sequence sequence) const {
  Decoding decoding;
  decoding.path.resize(sequence.length);
  State* const path = decoding.path.data();
  run({&sequence, 1}, {.results = {static_cast<Result*>(&decoding), 1}, .paths = {&path, 1}});
  if (decoding.died_at) decoding.path = {};
  return decoding;
}

std::vector<double> Decoder::costs(Sequence sequence) const {
  Result result;
  std::vector<double> costs(get_graph().state_count);
  run({&sequence, 1}, {.results = {&result, 1}, .costs = costs});
  return costs;
}

std::vector<double> Decoder::score_batch(std::span<const Sequence> batch) const {
  std::vector<Result> results(batch.size());
  run(batch, {.results = results});
  std::vector<double> scores(batch.size());
  std::ranges::transform(results, scores.begin(), &Result::log_prob);
  return scores;
}

std::vector<Decoding> Decoder::decode_batch(std::span<const Sequence> batch) const {
  std::vector<Decoding> decodings(batch.size());
  std::vector<State*> paths(batch.size());
  for (std::size_t index = 0; index < batch.size(); ++index) {
    decodings[index].path.resize(batch[index].length);
    paths[index] = decodings[index].path.data();
  }
  std::vector<Result> results(batch.size());
  run(batch, {.results = results, .paths = paths});
  for (std::size_t index = 0; index < batch.size(); ++index) {
    static_cast<Result&>(decodings[index]) = results[index];
    if (results[index].died_at) decodings[index].path = {};
  }
  return decodings;
}

Stream Decoder::stream(StreamOptions options) const {
  return Stream(std::make_unique<Stream::Impl>(impl_, std::move(options)));
}

const Alphabet& Decoder::alphabet() const { return impl_->alphabet; }
const Names& Decoder::names() const { return impl_->names; }
const Graph& Decoder::get_graph() const { return impl_->graph; }
const Runner& Decoder::get_runner() const { return *impl_->runner; }

}  // namespace vitgen
