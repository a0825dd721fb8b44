#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vitgen::test {

/// A parser, wrapped in checks of the properties that must hold for any input.
struct FuzzTarget {
  std::string name;
  /// Returns false if the parser throws Error. Any other exception indicates a bug.
  std::function<bool(std::string_view)> accepts_input;
  /// Valid inputs that form the initial corpus.
  std::vector<std::string> seeds;
};

std::vector<FuzzTarget> create_fuzz_targets();

}  // namespace vitgen::test
