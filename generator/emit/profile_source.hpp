#pragma once

#include <string_view>
#include <vector>

#include "generator/emit/generated_files.hpp"
#include "generator/emit/options.hpp"
#include "vitgen/profile.hpp"

namespace vitgen {

/// Throws Error if `options.level` is set, since profiles have no specialisation levels.
void require_no_level(const GenerateOptions& options);

/// Returns the header and the source of a searcher for CPUs. The output is deterministic.
std::vector<GeneratedFile> generate_cpp(const Profile& profile, const GenerateOptions& options);

/// Returns the header and the source for any back end. `backend` is the initialiser of a
/// profile::Backend, and may refer to the definitions in `code`.
std::vector<GeneratedFile> generate_profile_files(const Profile& profile, const OutputNames& naming,
                                                  std::string_view extension, std::string_view code,
                                                  std::string_view backend,
                                                  std::string_view includes = {});

}  // namespace vitgen
