#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>
#include <stdexcept>

#include "generator/specialize/clang/backend.hpp"

namespace vitgen::partial {
namespace {

// Residual code is already unrolled and vectorised, so most of -O2 is unnecessary. This pipeline
// inlines the prelude, promotes rows to registers (SROA) and simplifies loops.
constexpr const char* kPassPipeline =
    "globaldce,function(lower-expect,sroa,early-cse,simplifycfg),always-inline,globaldce,"
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),"
    "sroa,early-cse<memssa>,lower-constant-intrinsics,instcombine<no-verify-fixpoint>,"
    "simplifycfg,loop-mssa(licm),adce)";

std::unique_ptr<llvm::TargetMachine> create_target_machine(const llvm::Triple& triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
  });
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw std::logic_error(error);
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, "", "", {}, llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

/// Makes every function except `entry_name` internal and, unless it is noinline, always-inline. The
/// width attributes prevent LLVM from splitting 512-bit vectors.
void set_function_attributes(llvm::Module& module, const std::string& entry_name) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    function.addFnAttr("min-legal-vector-width", "512");
    function.addFnAttr("prefer-vector-width", "512");
    if (function.getName() == entry_name) continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.setComdat(nullptr);
    if (!function.hasFnAttribute(llvm::Attribute::NoInline)) {
      function.addFnAttr(llvm::Attribute::AlwaysInline);
    }
  }
}

void optimize_module(llvm::Module& module, llvm::TargetMachine& machine) {
  // Uses the C API, because PassBuilder.h takes longer to compile than the rest of this library.
  const std::unique_ptr<LLVMOpaquePassBuilderOptions, decltype(&LLVMDisposePassBuilderOptions)>
      options(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  llvm::Error error =
      llvm::unwrap(LLVMRunPasses(llvm::wrap(&module), kPassPipeline,
                                 reinterpret_cast<LLVMTargetMachineRef>(&machine), options.get()));
  if (error) throw std::logic_error(llvm::toString(std::move(error)));
}

/// Makes constant-length memset and memcpy inline. Large ones would otherwise call the C library.
void inline_memory_intrinsics(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* intrinsic = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
      if (intrinsic == nullptr || !llvm::isa<llvm::ConstantInt>(intrinsic->getLength())) continue;
      llvm::Type* pointer_type = intrinsic->getRawDest()->getType();
      llvm::Type* length_type = intrinsic->getLength()->getType();
      if (llvm::isa<llvm::MemSetInst>(intrinsic)) {
        intrinsic->setCalledFunction(llvm::Intrinsic::getOrInsertDeclaration(
            &module, llvm::Intrinsic::memset_inline, {pointer_type, length_type}));
      } else if (llvm::isa<llvm::MemCpyInst>(intrinsic)) {
        intrinsic->setCalledFunction(llvm::Intrinsic::getOrInsertDeclaration(
            &module, llvm::Intrinsic::memcpy_inline, {pointer_type, pointer_type, length_type}));
      }
    }
  }
}

}  // namespace

std::string compile_object(const std::string& source, const std::string& function_name, Isa isa) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = lower_to_llvm_ir(source, isa, context);
  const auto machine = create_target_machine(module->getTargetTriple());
  set_function_attributes(*module, function_name);
  optimize_module(*module, *machine);
  inline_memory_intrinsics(*module);

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream out(object);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile)) {
    throw std::logic_error("LLVM cannot emit object files for target " +
                           module->getTargetTriple().str());
  }
  passes.run(*module);
  return std::string(object);
}

}  // namespace vitgen::partial
