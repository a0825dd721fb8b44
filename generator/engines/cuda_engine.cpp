#include "generator/engines/cuda_engine.hpp"

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "generator/backends/cuda/kernel_source.hpp"
#include "generator/cache/archive.hpp"
#include "generator/cache/stopwatch.hpp"
#include "generator/specialize/embedded.hpp"
#include "runtime/cuda/launch_pipeline.hpp"
#include "runtime/cuda/nvrtc.hpp"

namespace vitgen::cuda {
namespace {

template <class Item>
Module load_module(const Item& item, int architecture, CompileTimings* timings) {
  Fingerprint key = compute_fingerprint(item);
  key.add_value(get_build_hash()).add_value(get_compiler_name()).add_value(architecture);
  for (const TemplateFile& file : get_embedded_templates()) key.add_value(file.text);
  return Module(load_or_compute(key, [&] {
    const std::string source = measure_time(timings, &CompileTimings::specialization_seconds,
                                            [&] { return generate_kernel_source(item); });
    return measure_time(timings, &CompileTimings::compilation_seconds,
                        [&] { return compile_source(source, architecture).image; });
  }));
}

/// Returns the kernels of `plans`. The loader owns the plans, the modules and `model`.
KernelSet create_kernel_set(std::shared_ptr<const WeightedModel> model,
                            std::vector<KernelPlan> plans,
                            std::shared_ptr<CompileTimings> timings) {
  struct Storage {
    std::shared_ptr<const WeightedModel> model;
    std::vector<KernelPlan> plans;
    std::vector<Module> modules{};
  };
  const auto storage = std::make_shared<Storage>(std::move(model), std::move(plans));
  KernelSet kernel_set;
  for (const KernelPlan& plan : storage->plans)
    kernel_set.kernels.push_back(plan.get_device_kernel());
  kernel_set.loader = [storage, timings = std::move(timings)](std::size_t index, int architecture) {
    storage->modules.push_back(load_module(storage->plans[index], architecture, timings.get()));
    return storage->modules.back().get_kernel(kKernelName);
  };
  return kernel_set;
}

/// Shared by all profiles: a file of many has few distinct shapes, and initializes the device once.
struct ProfileKernelCache {
  std::shared_ptr<LaunchPipeline> pipeline = LaunchPipeline::get_shared_instance();
  std::mutex mutex{};
  std::map<std::pair<ProfileShape, int>, Module> modules{};
};

}  // namespace

std::shared_ptr<const Runner> make_engine(const Model& model, const EngineOptions& options,
                                          const KernelLimits& limits) {
  validate_level(options.level);
  const auto pipeline =
      LaunchPipeline::get_shared_instance();  // before planning, to fail early without a GPU
  const auto costs = measure_time(options.timings.get(), &CompileTimings::planning_seconds, [&] {
    return std::make_shared<const WeightedModel>(create_weighted_model(model, options.use_float64));
  });
  const auto create_kernels = [costs, limits, kind = options.kernel,
                               timings = options.timings](auto create_plans) {
    return create_kernel_set(costs,
                             measure_time(timings.get(), &CompileTimings::planning_seconds,
                                          [&] { return create_plans(*costs, kind, limits); }),
                             timings);
  };
  return make_runner(costs->get_graph(),
                     {create_kernels(plan_kernels),
                      [create_kernels] { return create_kernels(plan_sum_product_kernels); }},
                     options.runtime);
}

profile::Backend make_profile_engine(const EngineOptions& options) {
  static ProfileKernelCache kernel_cache;
  const auto loader = [timings = options.timings](const ProfileShape& shape, int architecture) {
    const std::scoped_lock lock(kernel_cache.mutex);
    const std::pair key(shape, architecture);
    if (!kernel_cache.modules.contains(key)) {
      kernel_cache.modules.emplace(key, load_module(shape, architecture, timings.get()));
    }
    return kernel_cache.modules.at(key).get_kernel(kKernelName);
  };
  return make_backend(loader, options.runtime);
}

}  // namespace vitgen::cuda
