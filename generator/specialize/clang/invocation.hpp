// Clang setup that is shared by template parsing and residual code compilation.
#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SmallString.h>

#include <stdexcept>
#include <string>

#include "vitgen/isa.hpp"

namespace vitgen::partial {

inline std::string get_target_triple(Isa isa) {
  return isa == Isa::neon ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu";
}

/// Returns `file:line: `, or an empty string if `location` is invalid.
inline std::string format_source_location(const clang::SourceManager& sources,
                                          clang::SourceLocation location) {
  const clang::PresumedLoc presumed_location = sources.getPresumedLoc(location);
  if (presumed_location.isInvalid()) return {};
  return std::string(presumed_location.getFilename()) + ":" +
         std::to_string(presumed_location.getLine()) + ": ";
}

/// Collects Clang's errors instead of printing them, to be thrown after Clang returns.
class DiagnosticCollector : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    if (diagnostic.hasSourceManager()) {
      errors_ += format_source_location(diagnostic.getSourceManager(), diagnostic.getLocation());
    }
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    errors_.append(text.str()).append("\n");
  }

  void throw_on_failure(bool succeeded) const {
    if (!errors_.empty()) throw std::logic_error(errors_);
    if (!succeeded) throw std::logic_error("Clang failed without a diagnostic");
  }

 private:
  std::string errors_;
};

}  // namespace vitgen::partial
