#pragma once

#include <string>
#include <string_view>

namespace vitgen {

bool has_compression_extension(std::string_view path);

/// Returns the lowercase extension with its dot, ignoring a suffix such as `.gz`. Returns an empty
/// string if there is none.
std::string get_file_extension(std::string_view path);

}  // namespace vitgen
