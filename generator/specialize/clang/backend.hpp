// The stages that turn residual source into machine code: codegen.cpp, optimizer.cpp, linker.cpp.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "generator/specialize/toolchain.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace vitgen::partial {

/// Compiles `source` to unoptimised LLVM IR.
std::unique_ptr<llvm::Module> lower_to_llvm_ir(const std::string& source, Isa isa,
                                               llvm::LLVMContext& context);

/// Returns the bytes of an optimised object file that defines `function_name` and makes no external
/// calls.
std::string compile_object(const std::string& source, const std::string& function_name, Isa isa);

/// Links `object` at base address 0. Throws std::logic_error if it references an external symbol or
/// has writable data.
MachineCode link_object(std::string_view object, const std::string& function_name);

}  // namespace vitgen::partial
