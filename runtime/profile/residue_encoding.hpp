#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "vitgen/profile.hpp"

namespace vitgen {

/// Skips white space. Throws Error, naming the position, for a character that is not a residue.
std::vector<std::uint8_t> encode_residues(Molecule molecule, std::string_view letters);

}  // namespace vitgen
