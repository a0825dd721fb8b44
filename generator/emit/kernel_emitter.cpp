#include "generator/emit/kernel_emitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "generator/specialize/source.hpp"

namespace vitgen {
namespace {

constexpr std::string_view kKernelPrologue = R"(
#pragma GCC diagnostic push
#if !defined(__clang__)
// GCC cannot tell which elements of a scratch array the tables index.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
)";

constexpr std::string_view kEntryPointAdapter = R"(
template <class Job>
void call_kernel(void (*kernel)(const Job&), const void* /*plan*/, const void* job) {
  kernel(*static_cast<const Job*>(job));
}
template <class Plan, class Job>
void call_kernel(void (*kernel)(const Plan&, const Job&), const void* plan, const void* job) {
  kernel(*static_cast<const Plan*>(plan), *static_cast<const Job*>(job));
}

/// Adapts kKernel to the type-erased signature that the runtime calls.
template <auto kKernel>
void entry(const void* plan, const void* job) {
  call_kernel(kKernel, plan, job);
}

)";

/// Preludes are copied verbatim and no kernel uses every declaration, so unused warnings are off.
std::string emit_preludes(std::span<const TemplateFile> files, std::string_view declarations) {
  std::string text = R"(#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-const-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
)";
  for (const TemplateFile& file : files) text += file.text;
  return text.append(declarations).append("#pragma GCC diagnostic pop\n\n");
}

/// Enables `isa` only for the functions in `code`, so the program still starts on any CPU.
std::string wrap_in_target_pragmas(Isa isa, const std::string& code) {
  constexpr std::string_view kPushTarget = R"(#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("{0}"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("{0}")
#endif
)";
  constexpr std::string_view kPopTarget = R"(#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
)";
  const std::vector<std::string> features = get_target_features(isa);
  if (features.empty()) return code;
  return format_source(fmt::format(kPushTarget, fmt::join(features, ",")))
      .append(code)
      .append(kPopTarget);
}

}  // namespace

std::string KernelEmitter::add_kernel(const SpecializationRequest& request,
                                      const std::string& variant, std::string table_namespace) {
  embedding_.scope = std::move(table_namespace);
  return add_residual(request, variant, specialize_template(request, embedding_));
}

std::string KernelEmitter::add_kernel_with_runtime_plan(const SpecializationRequest& request,
                                                        const std::string& variant) {
  return add_residual(request, variant, specialize_template(request));
}

std::string KernelEmitter::add_residual(const SpecializationRequest& request,
                                        const std::string& variant, const ResidualCode& residual) {
  auto found = std::ranges::find(variants_, variant, &Variant::name);
  if (found == variants_.end()) found = variants_.insert(found, {variant, request});
  if (!found->declarations.contains(residual.declarations)) {
    found->declarations += residual.declarations;
  }
  found->functions += format_source(residual.function) + "\n";
  return fmt::format("entry<{}::{}>", variant, request.entry_name);
}

std::string KernelEmitter::emit_source() const {
  std::string text =
      emit_preludes(std::span(variants_.at(0).request.preludes).first(shared_prelude_count_), "");
  // A table may be referenced only by another architecture's kernels, hence [[maybe_unused]].
  text += "// clang-format off\n" +
          define_constants(embedding_.constants, "[[maybe_unused]] constexpr") +
          "// clang-format on\n";
  text.append(kKernelPrologue);
  for (const Variant& variant : variants_) text.append("\n").append(emit_variant(variant));
  return text.append(kEntryPointAdapter).append("#pragma GCC diagnostic pop\n\n");
}

std::string KernelEmitter::emit_variant(const Variant& variant) const {
  const SpecializationRequest& request = variant.request;
  const std::string code =
      fmt::format("namespace {0} {{\n{1}{2}{3}{4}}}  // namespace {0}\n", variant.name,
                  define_macros(request.macros),
                  emit_preludes(std::span(request.preludes).subspan(shared_prelude_count_),
                                variant.declarations),
                  variant.functions, undefine_macros(request.macros));
  return guard_by_architecture(request.isa, wrap_in_target_pragmas(request.isa, code));
}

std::string_view get_architecture_condition(Isa isa) {
  return isa == Isa::neon ? "defined(__aarch64__)" : "defined(__x86_64__)";
}

std::string guard_by_architecture(Isa isa, std::string_view lines) {
  return fmt::format("#if {}\n{}#endif\n", get_architecture_condition(isa), lines);
}

std::string emit_architecture_check(const std::vector<Isa>& isas) {
  std::set<std::string_view> conditions;
  for (const Isa isa : isas) conditions.insert(get_architecture_condition(isa));
  return fmt::format(
      "#if !{}\n#error \"No kernel was generated for this architecture; "
      "add one of its instruction sets.\"\n#endif\n\n",
      fmt::join(conditions, " && !"));
}

}  // namespace vitgen
