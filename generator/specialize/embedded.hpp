// Data that embed.cmake generates at build time and links into the program.
#pragma once

#include <span>
#include <string_view>

#include "generator/specialize/request.hpp"

namespace vitgen {

/// Returns the name and text of every file under templates/.
std::span<const TemplateFile> get_embedded_templates();

/// Returns a SHA-256 hash of the generator, runtime and template sources and of the LLVM version.
std::string_view get_build_hash();

}  // namespace vitgen
