// The interface between vitgen and Clang. All code that links Clang is in one shared library, which
// is loaded on first use, so a run that finds its kernels in the cache never loads LLVM.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "generator/specialize/request.hpp"
#include "generator/specialize/specialize.hpp"

namespace vitgen {

/// Position-independent code and constants with no external references. They run at any
/// page-aligned address.
struct MachineCode {
  std::vector<std::byte> bytes;
  /// The byte offset of the entry function in `bytes`.
  std::size_t entry_offset = 0;
};

/// The function table of the Clang library.
struct Toolchain {
  /// If `embedding` is null, the residual code reads tables through the plan.
  ResidualCode (*specialize_template)(const SpecializationRequest& request, Embedding* embedding);
  /// `function_name` must have C linkage.
  MachineCode (*compile_source)(const std::string& source, const std::string& function_name,
                                Isa isa);
  std::string (*format_source)(std::string_view source);
};

/// Loads the library on the first call. Throws Error if it or LLVM is not installed.
const Toolchain& get_toolchain();

}  // namespace vitgen

/// The library's only exported symbol.
extern "C" __attribute__((visibility("default"))) const vitgen::Toolchain* vitgen_get_toolchain();
