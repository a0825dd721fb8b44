#include "runtime/profile/bias_filter.hpp"

#include <cmath>
#include <numbers>

#include "runtime/profile/log_odds.hpp"

namespace vitgen::profile {
namespace {

constexpr double kBiasedStartProbability = 0.001;

}  // namespace

BiasFilter::BiasFilter(const Profile& profile, Isa isa)
    : kernels_(get_probability_kernels(isa)),
      stay_probability_(static_cast<double>(profile.get_node_count()) /
                        static_cast<double>(profile.get_node_count() + 8)) {
  const ResidueAlphabet& alphabet = get_residue_alphabet(profile.molecule);
  odds_[kStopCode] = 1;
  for (std::size_t i = 0; i < profile.composition.size(); ++i) {
    odds_[alphabet.codes[i]] =
        static_cast<float>(std::exp(-profile.composition[i]) / alphabet.background[i]);
  }
  for (const AmbiguityTerm& term : alphabet.ambiguity_terms)
    odds_[term.ambiguous_code] +=
        static_cast<float>(term.background_weight) * odds_[term.member_code];
}

double BiasFilter::compute_bias_bits(Residues target) const {
  // The background state stays with probability L / (L + 1), which is factored out of each step.
  const auto length = static_cast<double>(target.size());
  const double inverse_stay = 1 + 1 / length;
  CompositionJob job{target.data() + 1,
                     std::ssize(target) - 1,
                     odds_.data(),
                     static_cast<float>(1 / length),
                     static_cast<float>(stay_probability_ * inverse_stay),
                     static_cast<float>((1 - stay_probability_) * inverse_stay),
                     {1 - kBiasedStartProbability, kBiasedStartProbability * odds_[target[0]]},
                     0};
  kernels_.run_composition(job);
  return static_cast<double>(job.exponent) + std::log2(job.states[0] + job.states[1]) -
         (length - 1) * std::log1p(1 / length) * std::numbers::log2e;
}

}  // namespace vitgen::profile
