#pragma once

#include <string>
#include <string_view>

namespace vitgen {

/// The base name and the namespace of generated files.
struct OutputNames {
  /// The file name without its extension.
  std::string name;
  /// The namespace of `model()`; it may be nested.
  std::string name_space;
};

/// Derives an empty `name` from `model_path`, and an empty `name_space` from `name`. Throws Error
/// if an explicit `name` or `name_space` is invalid.
OutputNames make_output_names(std::string_view model_path, std::string name,
                              std::string name_space);

}  // namespace vitgen
