#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "vitgen/profile.hpp"

namespace vitgen::test {

/// Each node's likeliest residue.
inline std::string get_consensus(const Profile& profile) {
  const std::string_view letters = get_residue_letters(profile.molecule);
  std::string consensus;
  for (auto row = profile.match.begin(); row != profile.match.end(); row += std::ssize(letters))
    consensus += letters[std::min_element(row, row + std::ssize(letters)) - row];
  return consensus;
}

}  // namespace vitgen::test
