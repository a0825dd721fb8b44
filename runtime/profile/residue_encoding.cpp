#include "runtime/profile/residue_encoding.hpp"

#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {

std::vector<std::uint8_t> encode_residues(Molecule molecule, std::string_view letters) {
  std::vector<std::uint8_t> codes;
  codes.reserve(letters.size());
  for (; !letters.empty(); letters.remove_prefix(1)) {
    if (const std::optional<std::uint8_t> code = find_target_code(molecule, letters[0])) {
      codes.push_back(*code);
    } else if (!is_space(letters[0])) {
      throw Error(format_unknown_symbol_error(letters.substr(0, get_utf8_character_size(letters)),
                                              codes.size()));
    }
  }
  return codes;
}

}  // namespace vitgen
