#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "generator/specialize/request.hpp"
#include "generator/specialize/specialize.hpp"

namespace vitgen {

/// Combines specialized CPU kernels for several instruction sets, and their tables, in one file.
class KernelEmitter {
 public:
  /// The first `shared_prelude_count` preludes must be the same in every request and must not
  /// depend on any macro.
  explicit KernelEmitter(std::size_t shared_prelude_count)
      : shared_prelude_count_(shared_prelude_count) {}

  /// Specializes `request` into the namespace `variant`, with new tables in `table_namespace`, and
  /// returns an expression for the entry point. All requests of one variant must have the same
  /// macros and preludes.
  std::string add_kernel(const SpecializationRequest& request, const std::string& variant,
                         std::string table_namespace);
  /// Like add_kernel, for a kernel that reads its tables from a plan built at run time.
  std::string add_kernel_with_runtime_plan(const SpecializationRequest& request,
                                           const std::string& variant);

  /// Returns the source text, already formatted.
  [[nodiscard]] std::string emit_source() const;

 private:
  struct Variant {
    std::string name;
    SpecializationRequest request;
    std::string declarations{};
    std::string functions{};
  };
  std::string add_residual(const SpecializationRequest& request, const std::string& variant,
                           const ResidualCode& residual);
  [[nodiscard]] std::string emit_variant(const Variant& variant) const;

  std::size_t shared_prelude_count_;
  Embedding embedding_;
  std::vector<Variant> variants_;
};

/// Returns the preprocessor condition that is true on the architecture of `isa`.
std::string_view get_architecture_condition(Isa isa);

/// Wraps `lines` in an #if on the architecture of `isa`.
std::string guard_by_architecture(Isa isa, std::string_view lines);

/// Returns an #error directive that triggers if the target architecture has none of `isas`.
std::string emit_architecture_check(const std::vector<Isa>& isas);

}  // namespace vitgen
