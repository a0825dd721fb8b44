// The IUPAC letters of nucleotides and amino acids that denote other letters.
#pragma once

#include <array>
#include <string_view>

#include "vitgen/alphabet.hpp"

namespace vitgen::iupac {

/// A letter and the bases or residues that it denotes.
struct LetterSet {
  char letter;
  std::string_view members;
};

/// The letters that denote some, but not all, bases or residues. Alphabet assigns its ambiguity
/// codes in this order, which generated code depends on.
inline constexpr std::array<LetterSet, 10> kAmbiguousBases{{{'R', "AG"},
                                                            {'Y', "CT"},
                                                            {'S', "CG"},
                                                            {'W', "AT"},
                                                            {'K', "GT"},
                                                            {'M', "AC"},
                                                            {'B', "CGT"},
                                                            {'D', "AGT"},
                                                            {'H', "ACT"},
                                                            {'V', "ACG"}}};
inline constexpr std::array<LetterSet, 3> kAmbiguousResidues{
    {{'B', "DN"}, {'Z', "EQ"}, {'J', "IL"}}};

/// The wildcards, and the letters that HMMER reads as one other letter: uracil and inosine, or
/// selenocysteine and pyrrolysine.
inline constexpr std::array<LetterSet, 4> kBaseAliases{
    {{'N', Alphabet::kBases}, {'X', Alphabet::kBases}, {'U', "T"}, {'I', "A"}}};
inline constexpr std::array<LetterSet, 3> kResidueAliases{
    {{'X', Alphabet::kResidues}, {'U', "C"}, {'O', "K"}}};

/// Returns the bases that the uppercase `letter` denotes; empty if it is not a nucleotide letter.
constexpr std::string_view get_base_members(char letter) {
  for (const LetterSet& set : kAmbiguousBases) {
    if (set.letter == letter) return set.members;
  }
  for (const LetterSet& set : kBaseAliases) {
    if (set.letter == letter) return set.members;
  }
  const std::size_t index = Alphabet::kBases.find(letter);
  return index == std::string_view::npos ? "" : Alphabet::kBases.substr(index, 1);
}

/// Returns the letter that denotes the complements of the members of `letter`. A wildcard, or a
/// character that is not a nucleotide letter, is returned unchanged.
constexpr char get_complement(char letter) {
  const std::string_view members = get_base_members(letter);
  // In kBases, complementing reverses the order.
  std::array<char, Alphabet::kBases.size()> complements{};
  for (std::size_t i = 0; i < members.size(); ++i)
    complements[members.size() - 1 - i] =
        Alphabet::kBases.rbegin()[Alphabet::kBases.find(members[i])];
  if (members.size() == 1) return complements[0];
  for (const LetterSet& set : kAmbiguousBases) {
    if (set.members == std::string_view(complements.data(), members.size())) return set.letter;
  }
  return letter;
}

}  // namespace vitgen::iupac
