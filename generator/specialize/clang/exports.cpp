#include <clang/Format/Format.h>

#include "generator/specialize/clang/backend.hpp"
#include "generator/specialize/clang/specializer.hpp"
#include "generator/specialize/toolchain.hpp"

namespace vitgen::partial {
namespace {

ResidualCode run_specializer(const SpecializationRequest& request, Embedding* embedding) {
  return Specializer(request, embedding).specialize_entry();
}

MachineCode compile_and_link(const std::string& source, const std::string& function_name, Isa isa) {
  return link_object(compile_object(source, function_name, isa), function_name);
}

std::string run_clang_format(std::string_view text) {
  const std::string source(text);  // Clang's lexer requires a null terminator.
  clang::format::FormatStyle style =
      clang::format::getGoogleStyle(clang::format::FormatStyle::LK_Cpp);
  style.ColumnLimit = 100;
  style.DerivePointerAlignment = false;
  style.Standard = clang::format::FormatStyle::LS_Cpp20;
  const clang::tooling::Range full_range(0, source.size());
  return llvm::cantFail(clang::tooling::applyAllReplacements(
      source, clang::format::reformat(style, source, full_range)));
}

}  // namespace
}  // namespace vitgen::partial

const vitgen::Toolchain* vitgen_get_toolchain() {
  static constexpr vitgen::Toolchain kToolchain{vitgen::partial::run_specializer,
                                                vitgen::partial::compile_and_link,
                                                vitgen::partial::run_clang_format};
  return &kToolchain;
}
