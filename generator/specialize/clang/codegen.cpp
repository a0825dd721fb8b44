#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

#include <vector>

#include "generator/specialize/clang/backend.hpp"
#include "generator/specialize/clang/invocation.hpp"

namespace vitgen::partial {
namespace {

constexpr const char* kFileName = "residual.cpp";

std::vector<std::string> create_frontend_arguments(Isa isa) {
  // -O2 only makes Clang annotate the IR for optimisation; optimizer.cpp selects the passes.
  std::vector<std::string> arguments{"-triple",
                                     get_target_triple(isa),
                                     "-std=c++20",
                                     "-w",
                                     "-O2",
                                     "-disable-llvm-passes",
                                     "-mrelocation-model",
                                     "pic",
                                     "-pic-level",
                                     "2",
                                     "-fvisibility=hidden",
                                     "-ffp-contract=off",
                                     "-fno-builtin",
                                     "-fno-rtti",
                                     "-fgnuc-version=4.2.1",
                                     "-discard-value-names",
                                     "-fno-caret-diagnostics",
                                     kFileName};
  for (const std::string& feature : get_target_features(isa)) {
    arguments.insert(arguments.end(), {"-target-feature", "+" + feature});
  }
  if (isa == Isa::neon) {
    arguments.insert(arguments.end(), {"-target-feature", "+neon", "-fno-signed-char"});
  } else {
    arguments.insert(arguments.end(), {"-target-cpu", "x86-64", "-tune-cpu", "generic"});
  }
  return arguments;
}

}  // namespace

std::unique_ptr<llvm::Module> lower_to_llvm_ir(const std::string& source, Isa isa,
                                               llvm::LLVMContext& context) {
  const std::vector<std::string> arguments = create_frontend_arguments(isa);
  std::vector<const char*> argument_pointers;
  argument_pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) argument_pointers.push_back(argument.c_str());

  DiagnosticCollector diagnostics;
  clang::CompilerInstance compiler;
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(&diagnostics, false);
  diagnostics.throw_on_failure(clang::CompilerInvocation::CreateFromArgs(
      compiler.getInvocation(), argument_pointers, compiler.getDiagnostics()));
  compiler.getPreprocessorOpts().addRemappedFile(
      kFileName, llvm::MemoryBuffer::getMemBuffer(source).release());
  clang::EmitLLVMOnlyAction action(&context);
  diagnostics.throw_on_failure(compiler.ExecuteAction(action));
  return action.takeModule();
}

}  // namespace vitgen::partial
