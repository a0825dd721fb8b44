#include "vitgen/profile.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/core/iupac.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {

double ScoreDistribution::compute_p_value(double bits) const {
  if (is_exponential) return std::min(1.0, std::exp(-lambda * (bits - mu)));
  return -std::expm1(-std::exp(-lambda * (bits - mu)));
}

double ScoreDistribution::compute_bits(double p_value) const {
  if (p_value >= 1) return -std::numeric_limits<double>::infinity();
  return mu - std::log(is_exponential ? p_value : -std::log1p(-p_value)) / lambda;
}

std::optional<std::uint8_t> find_target_code(Molecule molecule, char letter) {
  static constexpr auto kCodeByCharacter = [] {
    std::array<std::uint8_t, 256> codes{};
    codes.fill(kTargetLetters.size());
    for (std::size_t code = 0; code < kTargetLetters.size(); ++code) {
      const char upper = kTargetLetters[code];
      codes[upper] = codes[to_lower(upper)] = static_cast<std::uint8_t>(code);
    }
    codes['.'] = codes['_'] = codes['~'] = kStopCode;
    return codes;
  }();
  const std::uint8_t code = kCodeByCharacter[static_cast<unsigned char>(letter)];
  if (code >= get_target_code_count(molecule)) return std::nullopt;
  return code;
}

std::vector<std::uint8_t> compute_reverse_complement(Residues target) {
  static constexpr auto kComplement = [] {
    // A code that is invalid in DNA maps to itself, so that the search reports it as an error.
    std::array<std::uint8_t, 256> codes{};
    std::iota(codes.begin(), codes.end(), 0);
    for (std::size_t code = 0; code < get_target_code_count(Molecule::dna); ++code) {
      codes[code] = static_cast<std::uint8_t>(
          kTargetLetters.find(iupac::get_complement(kTargetLetters[code])));
    }
    return codes;
  }();
  std::vector<std::uint8_t> result(target.size());
  std::transform(target.rbegin(), target.rend(), result.begin(),
                 [](std::uint8_t code) { return kComplement[code]; });
  return result;
}

}  // namespace vitgen
