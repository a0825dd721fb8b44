#include "generator/engines/engine.hpp"

#include <string>
#include <string_view>
#include <vector>

#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "generator/engines/baseline/reference.hpp"
#include "generator/engines/cuda_engine.hpp"
#include "generator/engines/planned_kernel_source.hpp"

namespace vitgen {
namespace {

/// Owns a list of names and the string_views of them that a Decoder references.
class NameList {
 public:
  explicit NameList(std::vector<std::string> names)
      : names_(std::move(names)), views_(names_.begin(), names_.end()) {}

  [[nodiscard]] std::span<const std::string_view> get_views() const { return views_; }

 private:
  std::vector<std::string> names_;
  std::vector<std::string_view> views_;
};

struct OwnedNames {
  NameList states;
  NameList labels;
  NameList alphabet;
  NameList features;
};

PreparedModel copy_names(const Model& model) {
  return {.states = model.states,
          .labels = model.labels == model.states ? std::vector<std::string>() : model.labels,
          .alphabet = model.alphabet,
          .features = model.features,
          .costs = {}};
}

Decoder create_named_decoder(std::shared_ptr<const Runner> runner, PreparedModel model,
                             const Options& options,
                             std::shared_ptr<const KernelSource> kernels = nullptr) {
  const auto names = std::make_shared<const OwnedNames>(
      OwnedNames{NameList(std::move(model.states)), NameList(std::move(model.labels)),
                 NameList(std::move(model.alphabet)), NameList(std::move(model.features))});
  return {std::move(runner),
          {names->states.get_views(), names->labels.get_views(), names->alphabet.get_views(),
           names->features.get_views()},
          names,
          options,
          std::move(kernels)};
}

}  // namespace

PreparedModel prepare_model(const Model& model, bool use_float64) {
  PreparedModel prepared = copy_names(model);
  prepared.costs = create_weighted_model(model, use_float64);
  return prepared;
}

Decoder make_decoder(PreparedModel model, const EngineOptions& options) {
  const auto kernels =
      create_planned_kernel_source(std::move(model.costs), model.cache_key, options);
  return create_named_decoder(make_cpu_runner(kernels, options.runtime), std::move(model),
                              options.runtime, kernels);
}

Decoder make_decoder(const Model& model, const EngineOptions& options) {
  const auto create_decoder = [&](std::shared_ptr<const Runner> runner) {
    return create_named_decoder(std::move(runner), copy_names(model), options.runtime);
  };
  switch (options.engine) {
    case Engine::reference:
      return create_decoder(make_reference_runner(model, options.runtime));
    case Engine::graphblas:
      return create_decoder(
          make_graphblas_runner(model, {options.level, options.use_float32}, options.runtime));
    case Engine::cuda:
      // The CPU kernels serve the sum-product calls that the device does not run.
      return create_named_decoder(
          cuda::make_engine(model, options), copy_names(model), options.runtime,
          create_planned_kernel_source(create_weighted_model(model, options.use_float64),
                                       std::nullopt, {.runtime = options.runtime}));
    default:
      return make_decoder(prepare_model(model, options.use_float64), options);
  }
}

}  // namespace vitgen
