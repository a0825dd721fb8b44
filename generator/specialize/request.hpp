#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "vitgen/contract.hpp"
#include "vitgen/isa.hpp"

namespace vitgen {

struct TemplateFile {
  std::string_view name;
  std::string_view text;
};

/// Returns the embedded copy of the file whose path relative to templates/ is `name`. Throws
/// std::logic_error if there is none.
TemplateFile get_template_file(std::string_view name);

enum class Language : std::uint8_t { cpp, cuda };

struct Macro {
  std::string name;
  std::string value;
};

/// The input of the partial evaluator: a kernel template and the plan to specialise it to.
/// docs/templates.md defines the supported subset of C++.
struct SpecializationRequest {
  /// Parsed first; must include table.hpp. Their declarations are not specialised, and residual
  /// code refers to them by name.
  std::vector<TemplateFile> preludes{};
  /// Parsed after the preludes. Their functions are inlined into the entry function.
  std::vector<TemplateFile> templates{};
  std::vector<Macro> macros{};
  /// The entry function. It returns void, and its first parameter, a reference to const, is static.
  std::string entry_name{};
  Language language = Language::cpp;
  /// For C++, the instruction set whose builtins the preludes may use.
  Isa isa = Isa::sse2;
  /// The in-memory object that is bound to the entry function's first parameter.
  const void* plan = nullptr;
  /// The maximum number of statements that unrolling one loop nest may produce.
  std::size_t unroll_budget = 1024;
  /// The maximum trip count of a counted loop that is unrolled.
  std::size_t max_trip_count = 32;
  /// The maximum element count for which `allocate_scratch` becomes a local array.
  std::size_t max_scratch_size = 256;
};

/// Creates a request for the function `entry_name` of the template `file_name`, with the CPU
/// preludes (tables, plans, SIMD operations and the semiring of `recurrence`) and the macros for
/// `isa` and `precision`.
SpecializationRequest create_cpu_request(std::string_view file_name, std::string entry_name,
                                         Isa isa, Precision precision, const void* plan,
                                         Recurrence recurrence = Recurrence::viterbi);

/// Returns the GCC and Clang target features of `isa`; empty for the baselines SSE2 and NEON.
std::vector<std::string> get_target_features(Isa isa);

}  // namespace vitgen
