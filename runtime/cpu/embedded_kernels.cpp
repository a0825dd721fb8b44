#include <algorithm>
#include <string>

#include "runtime/cpu/kernel_source.hpp"
#include "runtime/support/assert.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

class EmbeddedKernels final : public KernelSource {
 public:
  EmbeddedKernels(const CompiledModel& model, Isa isa) : model_(model), isa_(isa) {}

  [[nodiscard]] const Graph& get_graph() const override { return model_.graph; }
  [[nodiscard]] Isa get_isa() const override { return isa_; }

  [[nodiscard]] double get_step_cycles(KernelKind kind, Precision precision) const override {
    return get_cycles(find_kernel(kind, precision, Recurrence::viterbi));
  }

  [[nodiscard]] const Kernel& get_kernel(KernelKind kind, Precision precision) const override {
    return require_kernel(find_kernel(kind, precision, Recurrence::viterbi));
  }

  [[nodiscard]] double get_sum_product_cycles(KernelKind kind,
                                              Recurrence direction) const override {
    return get_cycles(find_kernel(kind, Precision::float64, direction));
  }

  [[nodiscard]] const Kernel& get_sum_product_kernel(KernelKind kind,
                                                     Recurrence direction) const override {
    return require_kernel(find_kernel(kind, Precision::float64, direction));
  }

  [[nodiscard]] KernelFunction get_kernel_function(const Kernel& kernel,
                                                   double /*estimated_cycles*/) const override {
    return kernel.function;
  }

 private:
  static double get_cycles(const Kernel* kernel) {
    return kernel == nullptr ? kInfinity : kernel->cycles_per_step;
  }

  static const Kernel& require_kernel(const Kernel* kernel) {
    VITGEN_ASSERT(kernel != nullptr);
    return *kernel;
  }

  [[nodiscard]] const Kernel* find_kernel(KernelKind kind, Precision precision,
                                          Recurrence recurrence) const {
    for (const Kernel& kernel : model_.kernels) {
      if (kernel.isa == isa_ && kernel.kind == kind && kernel.precision == precision &&
          kernel.recurrence == recurrence)
        return &kernel;
    }
    return nullptr;
  }

  const CompiledModel& model_;
  Isa isa_;
};

}  // namespace

std::shared_ptr<const KernelSource> make_embedded_kernel_source(const CompiledModel& model,
                                                                const Options& options) {
  if (options.isa) require_supported_isa(*options.isa);
  for (const Isa isa : get_supported_isas()) {
    if (isa == options.isa.value_or(isa) &&
        std::any_of(model.kernels.begin(), model.kernels.end(),
                    [&](const Kernel& kernel) { return kernel.isa == isa; })) {
      return std::make_shared<EmbeddedKernels>(model, isa);
    }
  }
  const std::string requested_isa(get_name(options.get_effective_isa()));
  throw Error("the model was generated without code for " + requested_isa +
              (options.isa ? "" : " or any other instruction set that this CPU supports") +
              "; add it to the list of instruction sets");
}

}  // namespace vitgen
